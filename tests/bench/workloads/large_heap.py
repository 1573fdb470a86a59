"""Usage: large_heap.py OBJECTS. Keeps that many, four to a session, and waits."""

import gc
import sys

import truth


class Session:
    __slots__ = ("cart", "seen", "user")

    def __init__(self, user):
        self.user, self.cart, self.seen = user, [], len(user) + 0.5


gc.disable()
SESSIONS = {user: Session(user) for user in map("user {}".format, range(int(sys.argv[1]) // 4))}
truth.pause()
