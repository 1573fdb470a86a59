# -*- coding: utf-8 -*-
"""Threads with names of every kind. Each works, says what Python calls it, and stays to the end."""

import os
import threading

import truth

try:
    from thread import start_new_thread
except ImportError:
    from _thread import start_new_thread

worked = threading.Semaphore(0)
end = threading.Event()


def work(case, name=None):
    truth.spin(0.004)
    if name:
        threading.current_thread().name = name
    truth.report(case=case, name=threading.current_thread().name)
    worked.release()


def work_and_stay(*arguments):
    work(*arguments)
    end.wait()


class Crowded(threading.Thread):
    """Has more attributes than an instance can keep without a dictionary of its own."""

    def run(self):
        for i in range(300):
            setattr(self, "attribute_%d" % i, i)
        work_and_stay("crowded")


class Slotted(threading.Thread):
    __slots__ = ("first", "second")

    def run(self):
        work_and_stay("slotted")


def inspected():
    assert vars(threading.current_thread())
    work_and_stay("inspected")


def unknown_to_threading():
    truth.spin(0.004)
    with open("/proc/thread-self/comm", "w") as comm:
        comm.write("from-the-kernel")
    truth.spin(0.004)
    truth.report(case="unknown")
    worked.release()
    threading.Event().wait()


def fork():
    if not os.fork():
        work("forked", "child of a thread")
        os.write(forked_write, b".")
        truth.pause()
        os._exit(0)


def thread(name, *arguments):
    return threading.Thread(name=name, target=work_and_stay, args=arguments)


forked_read, forked_write = os.pipe()
threading.Thread(name="forker", target=fork).start()
os.read(forked_read, 1)
threads = [
    thread(None, "default"),
    thread("longer than the kernel's fifteen bytes", "long"),
    thread("zählen", "latin"),
    thread("计算 🐍", "astral"),
    thread("a;b\n\033[1m", "hostile"),
    thread("x" * 1000, "huge"),
    thread("before", "renamed", "after"),
    threading.Thread(name="with a dictionary", target=inspected),
    Crowded(name="with many attributes"),
    Slotted(name="with slots"),
]
for each in threads:
    each.start()
    worked.acquire()
start_new_thread(unknown_to_threading, ())
worked.acquire()
work("main")
truth.say("all worked")
truth.pause()
end.set()
