"""Works, and then has a child work. Light on imports, for emulated machines."""

import os

import truth


def in_parent():
    truth.work(0.7)


def in_child():
    truth.work(0.7)


in_parent()
if os.fork() == 0:
    in_child()
else:
    os.wait()
