"""Threads that run one function at once. Without a GIL, each has its own copy of the bytecode."""

import threading

import truth


def shared():
    truth.work(0.1)
    truth.work(0.15)


threads = [threading.Thread(target=shared) for _ in range(3)]
for thread in threads:
    thread.start()
for thread in threads:
    thread.join()
