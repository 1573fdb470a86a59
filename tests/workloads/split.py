"""Three functions that share their time 50/30/20, in the main thread and then in another."""

import threading

import truth

ROUNDS = 4
ROUND_SECONDS = 0.2


class Ledger:
    def settle(self):
        truth.work(0.5 * ROUND_SECONDS)


def audit():
    truth.work(0.3 * ROUND_SECONDS)


def archive():
    truth.work(0.2 * ROUND_SECONDS)


def close_the_books():
    for _ in range(ROUNDS):
        Ledger().settle()
        audit()
        archive()


close_the_books()
thread = threading.Thread(target=close_the_books)
thread.start()
thread.join()
