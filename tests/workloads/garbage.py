"""One thread collects while another works without the GIL; then a finalizer lets others run."""

import gc
import os
import threading

import truth

NOISE = os.open("/dev/urandom", os.O_RDONLY)

gc.disable()
heap = [[n] for n in range(200000)]
done = threading.Event()


def collect():
    start = truth.thread_time()
    while truth.thread_time() - start < 0.15:
        gc.collect()
    truth.report(seconds=truth.thread_time() - start)


def let_go():
    while not done.is_set():
        os.read(NOISE, 1 << 22)


def meanwhile():
    truth.spin(0.1)


class Slow:
    def __del__(self):
        thread = threading.Thread(target=meanwhile)
        thread.start()
        thread.join()


bystander = threading.Thread(target=let_go)
bystander.start()
collect()
done.set()
bystander.join()

cycle = Slow()
cycle.itself = cycle
del cycle
gc.collect()
