"""Two threads that each hold the lock that the other wants, and a third that keeps the GIL."""

import ctypes
import sys
import threading
import time

import truth

accounts, ledger = threading.Lock(), threading.Lock()
holding = []


def both_hold_one(lock):
    lock.acquire()
    holding.append(lock)
    while len(holding) < 2:
        time.sleep(0.001)
    holding.append(None)


def pay():
    both_hold_one(accounts)
    ledger.acquire()  # pay waits here


def audit():
    both_hold_one(ledger)
    accounts.acquire()  # audit waits here


def starve():
    while True:
        time.sleep(0.001)


def hog():
    sys.setswitchinterval(1000)  # or a thread that waits for the GIL would wake every 5 ms
    ctypes.PyDLL(None).system(b"echo ready; exec sleep 1000")


for function in (pay, audit, starve):
    threading.Thread(target=function, name=function.__name__).start()
while len(holding) < 4:
    time.sleep(0.001)
time.sleep(0.1)
if sys.argv[1:]:
    hog()
truth.pause()
