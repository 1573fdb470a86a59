"""Ten equal jobs that take turns, by the clock: HZ SECONDS [DUTY].

Each works for that share of its turn, and sleeps for the rest.
"""

import sys
import time

import truth

JOBS = 10
JOB = """
def job{}(until):
    while time.monotonic() < until:
        pass
"""

hz, seconds = map(float, sys.argv[1:3])
duty = float(sys.argv[3]) if sys.argv[3:] else 1
jobs = {"time": time}
for number in range(JOBS):
    exec(JOB.format(number), jobs)
turn = 1 / hz / JOBS
names = [f"job{number}" for number in range(JOBS)]
spent = dict.fromkeys(names, 0)

start = time.monotonic()
for number in range(round(seconds * hz) * JOBS):
    name, due = names[number % JOBS], start + number * turn
    if duty < 1:
        time.sleep(max(due - time.monotonic(), 0))
    before = time.thread_time()
    jobs[name](due + duty * turn)
    spent[name] += time.thread_time() - before
truth.report(spent=spent)
