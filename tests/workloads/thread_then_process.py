"""Runs the same job in a thread and then in a process."""

import multiprocessing
import threading
import time

import truth


def job():
    for _ in range(10):
        time.sleep(0.1)


def timed():
    start = time.monotonic()
    job()
    truth.report(start=start, wall=time.monotonic() - start)


if __name__ == "__main__":
    for kind in (threading.Thread, multiprocessing.Process):
        worker = kind(target=timed, name='the "<worker>"')
        worker.start()
        worker.join()
