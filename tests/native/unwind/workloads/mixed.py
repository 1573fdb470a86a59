"""mixed.py SCENE...: Python and C in turn. Each scene reports the time that it spent."""

import os
import sys

import relay

import truth

SECONDS = 0.1


def spin_in_python(step):
    readings = []
    return truth.spin(SECONDS, step, readings) - truth.stalled(readings)


def outer(leaf):
    def middle():
        return inner(leaf)

    return relay.call(middle)


def inner(leaf):
    return relay.call(leaf)


def ends_in_c():
    return relay.burn(SECONDS)


def ends_in_python():
    return spin_in_python(truth.count)


def briefly():
    return relay.burn(0.02)


def in_c():
    return outer(ends_in_c)


def in_python():
    return outer(ends_in_python)


def steps():
    yield outer(ends_in_c)


def key(spent):
    for seconds in steps():
        spent.append(seconds)


def tangled():
    """The interpreter enters itself too, through sorted() and through a generator."""
    return sorted([[]], key=key)[0][0]


def brief():
    return outer(briefly)


def forked():
    for _ in range(4):
        if os.fork() == 0:
            main(["brief"])
            os._exit(0)
        os.wait()


def called_by_c():
    truth.report(scene="called_by_c", seconds=outer(ends_in_c))


def foreign_thread():
    relay.call_in_thread(called_by_c)


def reading():
    with open("/dev/zero", "rb", 0) as zeros:
        return spin_in_python(lambda: zeros.read(1 << 16))


def in_kernel():
    return outer(reading)


def elsewhere(place):
    return relay.burn(SECONDS, place)


def main(scenes):
    for scene in scenes:
        seconds = globals()[scene]() if scene in globals() else elsewhere(scene)
        truth.report(scene=scene, seconds=seconds)


main(sys.argv[1:])
