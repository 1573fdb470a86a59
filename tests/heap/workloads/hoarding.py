"""Keeps things in every kind of place. After a line on its input, it adds to each of them.

Then it reports how many objects of some types its own collector knows.
"""

import asyncio
import collections
import functools
import gc
import json
import queue
import sys
import threading
import types
import weakref

import truth
from shop import cache
from shop.cache import SESSIONS

gc.disable()

SECRET = "".join(["hunter2", "Secret"])


class Plain:
    class Inner:
        pass


class Slotted:
    __slots__ = ("history",)


class Registry:
    everything = set()  # noqa: RUF012

    def __init__(self):
        self.pending = collections.deque()


class Attributes(dict):
    def __init__(self):
        self.__dict__ = self


class Freed:
    pass


class Orphan:
    pass


def remember(item, seen=[]):  # noqa: B006
    seen.append(item)


def memoized():
    memo = {}

    def look_up(key):
        memo[key] = SECRET

    return look_up


def unique():
    met = set()
    while True:
        met.add((yield))


def work(jobs):
    results = []
    while True:
        results.extend(jobs.get())
        jobs.task_done()


async def consume(box):
    received = []
    while True:
        received.append(await box.get())
        box.task_done()


async def consumer(box):
    await consume(box)


def orphaned():
    """It holds a list, and is kept by nothing but itself."""
    orphan = Orphan()
    orphan.items, orphan.itself = [], orphan
    return weakref.ref(orphan), weakref.proxy(orphan)


registry, slotted, look_up, generator = Registry(), Slotted(), memoized(), unique()
slotted.history = []
BY_USER = collections.defaultdict(list, {SECRET + str(n): [] for n in range(100)})
ORDERED = collections.OrderedDict()
REPLACED = ()
HANDLERS = [Registry()]
BOUND = functools.partial(list.append, [])
LOADED = types.SimpleNamespace(**json.loads(json.dumps({SECRET + "Key": []})))
MUNCH = Attributes()
MUNCH[sys.intern(SECRET + "Interned")] = []
WEAK = orphaned()
KEPT = []
ODD = type("\x1b[2J\nodd\u2028é", (list,), {})()
JOBS = queue.Queue()


async def grow(box):
    global REPLACED
    for n in range(2000):
        SESSIONS[SECRET + str(n)] = cache.Session(SECRET, ["buyer", "reviewer"])
    for n in range(900):
        cache.price_of(SECRET + str(n))
    for n in range(800):
        BY_USER[SECRET + str(n % 100)].append(SECRET)
    Registry.everything.update(range(700))
    registry.pending.extend(Plain() for _ in range(650))
    slotted.history.extend(Plain.Inner() for _ in range(600))
    for n in range(550):
        look_up(n)
    for _ in range(500):
        remember(Slotted())
    for n in range(450):
        generator.send(n)
    JOBS.put(range(400))
    JOBS.join()
    for n in range(350):
        box.put_nowait(n)
    await box.join()
    ORDERED.update(dict.fromkeys(range(300)))
    REPLACED += (SECRET,) * 250
    HANDLERS[0].pending.extend(range(200))
    for n in range(150):
        BOUND(n)
    getattr(LOADED, SECRET + "Key").extend(range(120))
    MUNCH[SECRET + "Interned"].extend(range(100))
    ODD.extend(range(80))

    KEPT[0] = [n + 0.5 for n in range(5000)], [complex(n) for n in range(4000)]
    WEAK[1].items.extend(range(5000))
    KEPT[2::2] = [None] * len(KEPT[2::2])


async def main():
    global REPLACED
    REPLACED = (None,) * 100
    KEPT.extend(Freed() for _ in range(3000))
    next(generator)
    threading.Thread(target=work, args=(JOBS,), daemon=True).start()
    JOBS.put(())
    JOBS.join()
    box = asyncio.Queue()
    task = asyncio.ensure_future(consumer(box))
    await asyncio.sleep(0)

    truth.pause()
    await grow(box)
    counts = dict.fromkeys(("function", "set", "method_descriptor"), 0)
    for kind in map(type, gc.get_objects()):
        if kind.__name__ in counts:
            counts[kind.__name__] += 1
    truth.report(counts=counts)
    sys.stdin.readline()
    task.cancel()


asyncio.run(main())
