"""Serves requests without a pause. Usage: serving.py sessions|prices|nothing, for what it leaks.

For each line on its input, it reports how many it has leaked.
"""

import collections
import functools
import json
import queue
import random
import sys
import threading

import truth
from shop.cache import SESSIONS, Session, price_of

BACKLOG = collections.deque()
JOBS = queue.Queue()
RECENT = collections.OrderedDict()
BATCH = []
OPEN = {}


class Row:
    def __init__(self, number):
        self.cells = {"number": number, "text": f"row {number}"}


@functools.lru_cache(maxsize=300)
def bounded(number):
    return Row(number)


def wobble(number):
    wanted = random.randrange(100)
    while len(BACKLOG) < wanted:
        BACKLOG.append(Row(number))
        JOBS.put(number)
    while len(BACKLOG) > wanted:
        BACKLOG.popleft()
        JOBS.get()

    RECENT[number] = bounded(number)
    while len(RECENT) > 200 + wanted:
        RECENT.popitem(last=False)

    BATCH.append(number)
    if len(BATCH) == 50:
        BATCH.clear()

    # Each of these does grow, for as long as it is open.
    OPEN.setdefault(number % 20, []).append(number)
    OPEN.pop(random.randrange(200), None)


def handle(number, leak):
    rows = [Row(n) for n in range(random.randrange(40))]
    wobble(number)
    if leak == "sessions":
        SESSIONS[number] = Session("guest")
    elif leak == "prices":
        price_of(number)
    return json.dumps([row.cells for row in rows])


def answer():
    for _ in sys.stdin:
        truth.report(leaked=len(SESSIONS) + price_of.cache_info().currsize)


def serve(leak):
    threading.Thread(target=answer, daemon=True).start()
    for number in range(10**9):
        handle(number, leak)
        if number == 1000:
            truth.say("ready")


serve(sys.argv[1])
