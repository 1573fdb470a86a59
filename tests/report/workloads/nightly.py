"""A job that is paced by its own CPU clock. `parse` makes it longer by the given percentage."""

import sys

import truth

SECONDS, ROUNDS = 1.0, 10


def parse():
    truth.spin(SECONDS * (0.5 + float(sys.argv[1]) / 100) / ROUNDS)


def store():
    truth.spin(SECONDS * 0.5 / ROUNDS)


def job():
    for _ in range(ROUNDS):
        parse()
        store()


job()
