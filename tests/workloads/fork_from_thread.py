"""A child whose only thread was not its parent's main one, and which then starts another."""

import os
import threading

import truth


def in_thread(function):
    thread = threading.Thread(target=function)
    thread.start()
    thread.join()


def fork():
    child = os.fork()
    if child == 0:
        truth.work(0.1)
        in_thread(lambda: truth.work(0.1))
        os._exit(0)
    os.waitpid(child, 0)


in_thread(fork)
