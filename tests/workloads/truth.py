"""How a workload says what it really did: its own CPU clock, and its own view of its stack.

The workloads run on every interpreter, so they keep to what Python 2.7 and 3 have in common.
"""

import json
import os
import sys
import time

CLOCK_THREAD_CPUTIME_ID = 3

if sys.version_info[0] == 2 and "__pypy__" in sys.builtin_module_names:
    from __pypy__ import time
elif not hasattr(time, "clock_gettime"):
    import ctypes

    libc = ctypes.PyDLL(None)
    Timespec = ctypes.c_long * 2


def thread_time():
    if hasattr(time, "clock_gettime"):
        return time.clock_gettime(CLOCK_THREAD_CPUTIME_ID)
    now = Timespec()
    libc.clock_gettime(CLOCK_THREAD_CPUTIME_ID, now)
    return now[0] + now[1] / 1e9


def say(line):
    os.write(1, (line + "\n").encode())


def report(**facts):
    """Writes one line of JSON, with the PID and TID as the test's /proc has them."""
    pid, _, tid = os.readlink("/proc/thread-self").split("/")
    say(json.dumps(dict(facts, pid=int(pid), tid=int(tid))))


def pause():
    """Says that it is ready, and waits for the test to send a line."""
    say("ready")
    return sys.stdin.readline()


def stack_of(frame):
    stack = []
    while frame:
        code = frame.f_code
        name = getattr(code, "co_qualname", code.co_name)
        stack.append((name, code.co_filename, frame.f_lineno))
        frame = frame.f_back
    return stack[::-1]


def count():
    n = 0
    while n < 4000:
        n += 1


def spin(seconds, step=count, readings=None):
    """Uses at least that much CPU time, and returns how much. Adds each reading to `readings`."""
    readings = [] if readings is None else readings
    readings.append(thread_time())
    while readings[-1] - readings[0] < seconds:
        step()
        readings.append(thread_time())
    return readings[-1] - readings[0]


def stalled(readings):
    """The time of steps that took milliseconds longer than they can.

    A hypervisor may freeze a CPU without telling the kernel. The thread's clock then runs on,
    though neither the thread nor any profiler's timer does.
    """
    laps = [end - start for start, end in zip(readings, readings[1:])]
    limit = 0.002 + 4 * min(laps)
    return sum(lap for lap in laps if lap > limit)


def work(seconds, step=count, stack_of=stack_of):
    """Spins, and reports the time with the stack that a profiler must show above this function."""
    readings = []
    spent = spin(seconds, step, readings)
    # A JIT may compile the way out of the loop, on either side of the return.
    leaving = thread_time() - readings[-1]
    stack = stack_of(sys._getframe(1))
    report(seconds=spent + leaving, stalled=stalled(readings) + leaving, stack=stack)
