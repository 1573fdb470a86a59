"""What every handler does: it works, in a function whose name says which request it is for.

So each sample's own stack tells which label it should have, though the routes share one handler.
"""

import asyncio

import truth

SECONDS = 0.02


def in_function_called(name, function):
    scope = {"function": function}
    exec(f"def {name}(*arguments):\n    return function(*arguments)", scope)
    return scope[name]


def handle(number):
    in_function_called(f"request_{int(number)}", truth.work)(SECONDS)
    return "done"


async def handle_async(number):
    await asyncio.sleep(0)
    return handle(number)
