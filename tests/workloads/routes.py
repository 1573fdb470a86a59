"""What each Python in runtimes.c does. As a script, it makes this one a part of that.

A route has a character for each step: a digit calls that runtime, `w` works, `s` sleeps, `p` waits
for the test, `f` goes on in a child, `d` goes on 600 calls deeper, and `x` spawns programs.
`a` starts a thread that waits in an asyncio task, both named after the interpreter's version.
`b` calls back the Python that runs this as a script, which then works.
"""

import os
import sys
import time

import truth


def whole_stack(callers, frame):
    """A runtime that is entered again sees its earlier frames, but not the others' between."""
    stack = truth.stack_of(frame)
    entries = [depth for depth, (_, file, _) in enumerate(stack) if file == "<string>"]
    return callers + stack[entries[-1] :] if callers else stack


def work(callers):
    readings = []
    spent = truth.spin(0.04, readings=readings)
    stack = whole_stack(callers, sys._getframe(1))
    truth.report(seconds=spent, stalled=truth.stalled(readings), stack=stack)


def doze(callers):
    start = time.time()
    time.sleep(0.5)
    truth.report(wall=time.time() - start, callers=whole_stack(callers, sys._getframe(1)))


def start_task():
    import asyncio
    import threading

    def run():
        loop = asyncio.new_event_loop()
        task = loop.create_task(asyncio.sleep(300), name="task" + version)
        loop.call_soon(started.set)
        loop.run_until_complete(task)

    version, started = " %d.%d" % sys.version_info[:2], threading.Event()
    threading.Thread(target=run, name="thread" + version, daemon=True).start()
    started.wait()


def descend(depth, route, callers):
    return descend(depth - 1, route, callers) if depth else follow(route, callers)


def follow(route, callers):
    for index, step in enumerate(route):
        rest = route[index + 1 :]
        if step.isdigit():
            code = "import routes; routes.follow(%r, %r)"
            return sys.enter(int(step), code % (rest, whole_stack(callers, sys._getframe())))
        if step == "d":
            return descend(600, rest, callers)
        if step == "f" and os.fork():
            return os.wait()
        if step == "a":
            start_task()
        if step == "b":
            __import__("ctypes").CFUNCTYPE(None)(int(os.environ["CALLBACK"]))()
        if step == "p":
            truth.pause()
        if step == "w":
            work(callers)
        for _ in range(40 * (step == "x")):
            os.waitpid(os.posix_spawn("/bin/true", ["true"], {}), 0)
        if step == "s":
            doze(callers)
    return None


if __name__ == "__main__":
    import ctypes

    callback = ctypes.CFUNCTYPE(None)(lambda: work([]))
    os.environ["CALLBACK"] = str(ctypes.cast(callback, ctypes.c_void_p).value)
    words = [word.encode() for word in sys.argv]
    ctypes.CDLL("./runtimes.so").main(len(words), (ctypes.c_char_p * len(words))(*words))
