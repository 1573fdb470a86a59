"""Usage: corners.py CASE. Makes objects in an unusual place or number, and waits."""

import gc
import sys
import threading

import truth


class Marked:
    pass


def ended_thread():
    """Without a GIL, its pages belong to no thread any more."""
    kept = []
    thread = threading.Thread(target=lambda: kept.extend(Marked() for _ in range(7000)))
    thread.start()
    thread.join()
    return kept


def subinterpreter():
    import _interpreters

    other = _interpreters.create()
    code = "class Marked: pass\nelsewhere = [Marked() for _ in range(7000)]"
    assert _interpreters.run_string(other, code) is None


def large():
    class Large(bytes):
        pass

    return [Large(size) for size in (600, 20_000, 200_000, 2_000_000, 40_000_000)]


def unregistered():
    """As a server runs an application's file, whose module is in no list."""
    names = {}
    exec("PAGES = [0] * 7000\ndef view(): pass", names)
    return names["view"]


def local_class():
    class Local:
        shared = [0] * 7000

    return Local()


def attributes():
    marked = Marked()
    for number in range(20_000):
        setattr(marked, f"hunter2-{number}", [0] * (number == 0) * 7000)
    return marked


def chain():
    head = None
    for _ in range(1000):
        head, head.next = Marked(), head
    return head


def many_objects():
    return [[[[[] for _ in range(16)] for _ in range(16)] for _ in range(16)] for _ in range(130)]


def many_types():
    return [type("Made", (), {})() for _ in range(101_000)]


gc.disable()
KEPT = globals()[sys.argv[1]]()
truth.pause()
