"""Plain greenlets that are suspended in odd places, in two threads, beside some that are not."""

import threading

from greenlet import getcurrent, greenlet

import truth
from views import report_suspended


def suspend(*_):
    getcurrent().parent.switch()


def await_():
    """Named as SQLAlchemy's is, but of no task."""
    getcurrent().parent.switch()


def greenlet_spawn():
    getcurrent().parent.switch()


def generates():
    yield suspend()


async def awaits():
    suspend()


class Constructed:
    def __init__(self):
        suspend()


def constructs():
    """Often enough for 3.13 to put a frame of its own in between."""
    global suspend
    suspend, real = int, suspend
    for turn in range(100):
        suspend = real if turn == 99 else int
        Constructed()


def recurses(depth):
    return recurses(depth - 1) if depth else suspend()


def start(run, *arguments):
    started = greenlet(run)
    started.switch(*arguments)
    return started


def in_thread():
    kept.append(start(suspend))
    truth.report(elsewhere=f"Greenlet-{id(kept[-1]):#x}")
    is_set_up.set()
    threading.Event().wait()


def reports():
    report_suspended()
    truth.pause()


kept = [
    start(lambda: list(generates())),
    start(lambda: awaits().send(None)),
    start(lambda: sorted([1, 2], key=suspend)),
    start(await_),
    start(greenlet_spawn),
    start(constructs),
    start(recurses, 300),
    start(lambda: None),
    greenlet(suspend),
]
is_set_up = threading.Event()
threading.Thread(target=in_thread, name="second", daemon=True).start()
is_set_up.wait()
start(reports)
