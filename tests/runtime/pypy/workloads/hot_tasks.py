"""Tasks that come to rest in compiled code, among many that have finished.

Looking at a frame makes PyPy bring it up to date, so the truth is told only after the profile.
"""

import asyncio
import sys

import truth

WORKERS, ROUNDS = 60, 100
stopped = False


async def pause(gate):
    if stopped:
        await gate
    await asyncio.sleep(0)


async def request(gate, odd):
    if odd:
        await pause(gate)
    else:
        await pause(gate)


async def worker(gate, odd):
    while True:
        await request(gate, odd)


async def finishes():
    pass


def chain_of(awaited):
    while awaited:
        frame = getattr(awaited, "cr_frame", None) or awaited.gi_frame
        yield [truth.stack_of(frame)[-1][0], frame.f_lineno]
        awaited = getattr(awaited, "cr_await", None)


async def main():
    global stopped
    gate = asyncio.get_running_loop().create_future()
    kept = [asyncio.create_task(worker(gate, i % 2), name=f"worker {i}") for i in range(WORKERS)]
    for turn in range(2 * ROUNDS):
        kept += [asyncio.create_task(finishes()) for _ in range(5)]
        stopped = turn > ROUNDS
        await asyncio.sleep(0)
    truth.say("ready")
    sys.stdin.readline()
    others = asyncio.all_tasks() - {asyncio.current_task()}
    truth.report(chains={task.get_name(): list(chain_of(task.get_coro())) for task in others})


asyncio.run(main())
