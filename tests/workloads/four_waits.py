"""four_waits.py SECONDS: threads that compute, sleep, wait on a lock and wait on a socket."""

import socket
import sys
import threading
import time

import truth

SECONDS = float(sys.argv[1])
lock = threading.Lock()
near, far = socket.socketpair()
clock = getattr(time, "monotonic", time.time)


def compute():
    end = clock() + SECONDS
    while clock() < end:
        truth.count()


def doze():
    time.sleep(SECONDS)


def wait_for_lock():
    lock.acquire()


def wait_for_socket():
    near.recv(1)


def timed(function):
    start, cpu = clock(), truth.thread_time()
    function()
    wall, cpu = clock() - start, truth.thread_time() - cpu
    truth.report(function=function.__name__, wall=wall, cpu=cpu)


functions = [doze, wait_for_lock, wait_for_socket, compute]
threads = [threading.Thread(target=timed, args=(f,), name="the " + f.__name__) for f in functions]
lock.acquire()
for thread in threads:
    thread.start()
threads[-1].join()
lock.release()
far.send(b"x")
