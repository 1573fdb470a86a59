"""Gives each of brood's threads work until the test sends a line: new threads with names, asyncio
tasks, forks, and a JIT that keeps adding to its perf map.
"""

import asyncio
import ctypes
import itertools
import mmap
import os
import sys
import threading
import time

import truth

# push %rbp; mov %rsp, %rbp; 1: dec %rdi; jnz 1b; pop %rbp; ret
COUNT_DOWN = bytes.fromhex("55 4889e5 48ffcf 75fb 5d c3")
SLOT, SLOTS = 16, 65536


def compile_and_run():
    anything = mmap.PROT_READ | mmap.PROT_WRITE | mmap.PROT_EXEC
    memory = mmap.mmap(-1, SLOT * SLOTS, mmap.MAP_PRIVATE, anything)
    memory.write(COUNT_DOWN.ljust(SLOT) * SLOTS)
    start = ctypes.addressof(ctypes.c_char.from_buffer(memory))
    with open(f"/tmp/perf-{os.getpid()}.map", "w") as perf_map:
        for address in itertools.cycle(range(start, start + len(memory), SLOT)):
            print(f"{address:x} {SLOT:x} compiled", file=perf_map, flush=True)
            ctypes.CFUNCTYPE(None, ctypes.c_long)(address)(5_000_000)
            time.sleep(0.004)


def in_a_child():
    truth.spin(0.01)
    os._exit(0)


def serve():
    os.waitpid(os.fork() or in_a_child(), 0)


async def dispatch():
    while True:
        worker = threading.Thread(target=serve, name="worker")
        worker.start()
        await asyncio.sleep(0.05)
        worker.join()


async def main():
    threading.Thread(target=compile_and_run, name="compiler", daemon=True).start()
    dispatcher = asyncio.create_task(dispatch(), name="dispatcher")
    done = asyncio.Event()
    asyncio.get_running_loop().add_reader(sys.stdin, done.set)
    truth.say("ready")
    await done.wait()
    dispatcher.cancel()


asyncio.run(main())
