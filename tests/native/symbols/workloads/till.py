"""For mypyc: each kind of function that it names in a way of its own."""

import time
from collections.abc import Iterator


def add_tax() -> int:
    end = time.thread_time() + 0.1
    total = 0
    while time.thread_time() < end:
        for n in range(20000):
            total = (total + n) % 1009
    return total


class Drawer:
    def total(self) -> int:
        return add_tax() + 1

    def __len__(self) -> int:
        return add_tax() + 1

    def all_coins(self) -> Iterator[int]:
        yield add_tax()


def close_up() -> int:
    def count_out() -> int:
        return add_tax() + 1

    return count_out() + 1


def descend(levels: int) -> int:
    return (descend(levels - 1) if levels else add_tax()) + 1
