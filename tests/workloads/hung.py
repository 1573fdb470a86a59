# -*- coding: utf-8 -*-
"""A deadlock beside a pool of idle workers. It says what its variables hold, as repr() has them."""

import sys
import threading
import time

import truth

accounts, ledger, work = threading.Lock(), threading.Lock(), threading.Event()
holding = []


class Account(object):
    def __repr__(self):
        truth.say("code has run")
        return "secret"


class Password(str):
    pass


def hold(lock):
    lock.acquire()
    holding.append(lock)
    while len(holding) < 2:
        time.sleep(0.001)


def pay(order, amount):
    payee, note, raw = "Zoë's 💶", 'a"b\\\n\x1b[31m', b"\x00\xff'"
    paid, receipt, debt, huge = False, None, -(2**70), 10**100
    tiny, round_, endless = 1.5e-07, 1e15, float("-inf")
    long_, account, password, items = "x" * 1000, Account(), Password("secret"), ["secret"]
    gone = 1
    del gone

    def settle():
        truth.report(name="settle", since=time.time(), locals={"order": repr(order)})
        ledger.acquire()

    hold(accounts)
    order += 1  # in a cell
    plain = (None.__class__, bool, int, type(2**70), float, str, bytes)
    values = {k: repr(v) for k, v in locals().items() if type(v) in plain}
    truth.report(name="pay", locals=values)
    settle()


def audit():
    hold(ledger)
    time.sleep(float(sys.argv[1]))
    truth.report(name="audit", since=time.time())
    accounts.acquire()


def wait_for_work(number):
    work.wait()


for number in range(20):
    threading.Thread(target=wait_for_work, args=(number,), name="worker-%d" % number).start()
threading.Thread(target=pay, args=(4710, 19.99), name="pay").start()
threading.Thread(target=audit, name="audit").start()
truth.pause()
