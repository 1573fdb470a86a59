"""A pool whose workers each compile a function of their own, which gets the same id in all."""

import multiprocessing
import os

import truth

WORKERS = 3
everyone = multiprocessing.Barrier(WORKERS)


def task(_):
    everyone.wait()
    name, scope = f"own_{os.getpid()}", {"truth": truth}
    exec(f"def {name}():\n    truth.work(0.15)", scope)
    scope[name]()


with multiprocessing.Pool(WORKERS) as pool:
    pool.map(task, range(WORKERS), chunksize=1)
