"""The main thread ends once told to; another works once told again."""

import ctypes
import os
import threading
import time

import truth

SYS_EXIT = 60


def main_thread_has_ended():
    with open("/proc/self/stat") as stat:
        return stat.read().rpartition(")")[2].split()[0] == "Z"


def survivor():
    while not main_thread_has_ended():
        time.sleep(0.01)
    truth.say("alone")
    truth.pause()
    truth.work(0.3)
    os._exit(0)


truth.pause()
threading.Thread(target=survivor).start()
ctypes.CDLL(None).syscall(SYS_EXIT, 0)
