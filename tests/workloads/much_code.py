"""Runs 20 MB of function names, a few at a time, under one function that stays."""

import truth

DEPTH, NAME_LENGTH = 10, 15000


def work():
    truth.spin(0.005)


def make_caller(name, callee):
    scope = {"callee": callee}
    exec(f"def {name}():\n    callee()", scope)
    return scope[name]


def make_chain(prefix):
    function = work
    for depth in range(DEPTH):
        function = make_caller(f"{prefix}_{depth}_".ljust(NAME_LENGTH, "x"), function)
    return function


def lasting():
    for number in range(120):
        make_chain(f"early_{number}")()
    for number in range(20):
        make_chain(f"late_{number}")()  # a line that the daemon has not met


lasting()
