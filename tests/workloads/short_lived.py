"""short_lived.py fork|spawn|forkserver|exec: processes that each live for one task of 20 ms."""

import sys

import truth

WORKERS = 10


def task():
    truth.work(0.02)


def by_exec():
    import subprocess

    subprocess.check_call([sys.executable, "-S", __file__, "task"])


def by_multiprocessing(method):
    import multiprocessing

    context = multiprocessing if sys.version_info[0] == 2 else multiprocessing.get_context(method)
    worker = context.Process(target=task)
    worker.start()
    worker.join()


def main(method):
    if method == "task":
        return task()
    for _ in range(WORKERS):
        if method == "exec":
            by_exec()
        else:
            by_multiprocessing(method)


if __name__ == "__main__":
    main(sys.argv[1])
