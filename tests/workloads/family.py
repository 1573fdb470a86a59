"""A process with descendants of every kind. All of them work once the test says so."""

import os

import truth

gate, opener = os.pipe()
all_ended, alive = os.pipe()


def fork(function):
    child = os.fork()
    if child == 0:
        os.close(opener)
        function()
        os._exit(0)
    return child


def work_when_told():
    os.read(gate, 1)
    truth.work(0.15)


def present_child():
    if os.fork() == 0:
        present_grandchild()
    else:
        work_when_told()


def present_grandchild():
    work_when_told()


def future_child():
    truth.work(0.15)


def future_orphan():
    parent_ended, parent_alive = os.pipe()
    if os.fork() == 0:
        os.close(parent_alive)
        os.read(parent_ended, 1)
        truth.work(0.15)


def parent():
    truth.work(0.15)


fork(present_child)
truth.pause()
fork(future_child)
fork(future_orphan)
os.close(opener)
parent()
os.close(alive)
os.read(all_ended, 1)
