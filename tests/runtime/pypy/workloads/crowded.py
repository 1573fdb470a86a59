"""Has far more code objects than one sample may search, and goes on to make and free others."""

import gc

import truth

FUNCTIONS = 40000


def oldest():
    truth.work(0.2)


def run_generated(number):
    scope = {"truth": truth}
    exec(f"def generated_{number}():\n    truth.work(0.005)", scope)
    scope[f"generated_{number}"]()


crowd = [oldest.__code__.replace(co_name=f"f{n}") for n in range(FUNCTIONS)]
truth.pause()
oldest()
for number in range(40):
    if number == 20:
        del crowd[::2]
        gc.collect()
    run_generated(number)
