"""One thread waits for a lock, called from a loop that the JIT has compiled."""

import threading
import time

import truth

TURNS = 20000
lock = threading.Lock()
arrived = []


def take(turn):
    lock.acquire()
    arrived.append(turn)
    if turn != TURNS:
        lock.release()


def settle():
    for turn in range(TURNS + 2):
        take(turn)


settling = threading.Thread(target=settle)
settling.daemon = True
settling.start()
while len(arrived) <= TURNS:
    time.sleep(0.01)
time.sleep(0.05)
truth.pause()
