"""What the service keeps. Its other modules import these names, which are still this one's."""

import functools

SESSIONS = {}


class Session:
    def __init__(self, user, roles=()):
        self.user, self.roles = user, roles


class Price:
    __slots__ = ("cents",)


@functools.lru_cache(maxsize=None)
def price_of(article):
    return Price()
