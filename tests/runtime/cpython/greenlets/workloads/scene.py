"""Greenlets that wait in many ways under a scheduler. One of them reports, and keeps the thread."""

import sys

import truth
from schedulers import Queue, Semaphore, join, sleep, socket, spawn
from views import report_suspended

HOUR = 3600


def sleeps():
    sleep(HOUR)


def locks():
    Semaphore(0).acquire()


def gets():
    Queue().get()


def receives():
    ours, _theirs = socket.socketpair()
    socket.socket(fileno=ours.detach()).recv(1)


def joins():
    join(spawn(sleeps))


def reports():
    sleep(0.02)
    report_suspended()
    truth.pause()


waiting = [spawn(way) for way in (sleeps, sleeps, locks, gets, receives, joins, lambda: None)]
if sys.argv[1] == "gevent":
    waiting[0].name = "cache"
join(spawn(reports))
