"""Changes its title between two pieces of work, as servers' workers do."""

import setproctitle

import truth


def before():
    truth.work(0.3)


def after():
    truth.work(0.3)


before()
setproctitle.setproctitle("ledger-worker")
after()
