"""A thread that hashes with the GIL released: alone, and then while the main thread holds it."""

import functools
import hashlib
import threading

import truth

digest = getattr(hashlib, "blake2b", hashlib.sha512)()
hash_a_megabyte = functools.partial(digest.update, b"x" * (1 << 20))


def hashing():
    truth.work(0.15, hash_a_megabyte)


def holding_the_gil():
    # One long call into C, during which the GIL is never offered to the other thread.
    truth.work(0.15, functools.partial(pow, 7, 100000))


hashing()
thread = threading.Thread(target=hashing)
thread.start()
holding_the_gil()
thread.join()
