"""Seeded programs that enter frames in every way, and every stack that each can have.

A stack is (name, line) for each caller, and then the leaf's name. The functions do nothing but
call each other, so that most samples fall where frames are being linked.
"""

import random
from collections import Counter

DEPTH = 4
BLOCK = 24  # lines for each function
REASONS = ["python_frame", "python_thread", "python_code", "read_budget"]
THREADS = ["in_thread", "in_traced_thread", "in_main"]

HEAD = """\
import functools, os, sys, time, types
thread = __import__("_thread" if sys.version_info >= (3,) else "thread")
thread.stack_size(8 << 20)  # musl's default is too small for some programs
TWO, started, deadline = (0, 1), [], []
ENDS = (KeyError, StopIteration) + ((StopAsyncIteration,) if sys.version_info >= (3,) else ())
def tracer(frame, event, argument): return tracer
def wait_for_test(seconds):
    while len(started) < 3: time.sleep(0.01)
    os.write(1, b"ready\\n"); os.read(0, 1); deadline.append(sum(os.times()[:2]) + seconds)
"""

# A thread never leaves its function, so no sample is rightly without frames.
THREAD = """\
def {name}():
    started.append(1); {prepare}
    while not deadline: time.sleep(0.05)
    while sum(os.times()[:2]) < deadline[0]:
        for _ in range(10): {callee}()
    os.write(1, b"{name} is done\\n"); time.sleep(9999)
"""

# A statement that calls {0}, and the frame that it puts in between.
CALLS = [
    ("{0}()", None),
    ("{0}(*TWO[:1])", None),
    ("list(map({0}, TWO))", None),
    ("functools.partial({0})()", None),
    ("{0}_init()", None),
    ("{0}_del()", None),
    ("{0}_property.value", None),
    ("(lambda: {0}())()", "<lambda>"),
    ("class Body: {0}()", "Body"),
    ("[{0}() for _ in TWO]", "<listcomp>"),
    ("list({0}() for _ in TWO)", "<genexpr>"),
]

CLASSES = """\
{0}_init, {0}_del = type("A", (), {{"__init__": {0}}}), type("B", (), {{"__del__": {0}}})
{0}_property = type("C", (), {{"value": property({0})}})()
"""


class Block:
    """The lines of one function."""

    def __init__(self, program, name=None):
        self.start, self.lines = BLOCK * len(program.blocks), []
        self.name = name or f"f{len(program.blocks)}"
        program.blocks.append(self)

    def add(self, *lines):
        self.lines += lines

    def at(self, offset=0):
        """As the caller, on the next line to be added or that many further on."""
        return ((self.name, self.start + len(self.lines) + 1 + offset),)


class Program:
    def __init__(self, seed, version, seconds):
        self.random, self.version = random.Random(seed), version
        self.possible, self.blocks = set(), []
        Block(self).add(*HEAD.splitlines())
        preparations = ["pass", "sys.settrace(tracer)", f"wait_for_test({seconds})"]
        for name, prepare in zip(THREADS, preparations, strict=True):
            block = Block(self, name)
            callers = (("<module>", 0),) if name == "in_main" else ()
            self.possible |= {(*callers, name), (*callers, *block.at(1), "wait_for_test")}
            callee = self.function(callers + block.at(4), DEPTH, width=4)
            block.add(*THREAD.format(name=name, prepare=prepare, callee=callee).splitlines())

    def source(self):
        blocks = ["\n".join(b.lines) + "\n" * (BLOCK + 1 - len(b.lines)) for b in self.blocks]
        starts = [f"thread.start_new_thread({name}, ())\n" for name in THREADS[:-1]]
        return "".join([*blocks, *starts, "in_main()\n"])

    def function(self, callers, depth, width=None):
        block = Block(self)
        self.possible.add((*callers, block.name))
        block.add(f"def {block.name}(argument=None):", "    pass")
        for _ in range(width or self.random.randint(1, 3) if depth else 0):
            self.random.choice([self.call, self.resume])(block, callers, depth - 1)
        block.add(*CLASSES.format(block.name).splitlines())
        return block.name

    def call(self, block, callers, depth):
        statement, between = self.random.choice(CALLS)
        callers += block.at()
        if between and (between != "<listcomp>" or (3, 0) <= self.version < (3, 12)):
            self.possible.add((*callers, between))
            callers += ((between, callers[-1][1]),)
        block.add("    " + statement.format(self.function(callers, depth)))

    def resume(self, block, callers, depth):
        """Starts a chain of generators that await each other, and ends it in one of three ways."""
        kinds = ["generator", "coroutine", "async generator"] if self.version >= (3, 6) else []
        kind = self.random.choice(kinds or ["generator"])
        way = self.random.choice(["exhaust", "throw", "close"])
        length = self.random.randint(0, 3) if kinds and kind != "async generator" else 0
        *outer, leaf = chain = [Block(self) for _ in range(length + 1)]

        awaiting = "await" if kind == "coroutine" else "yield from"
        for this, inner in zip(outer, chain[1:], strict=True):
            this.add(f"{'async ' * (kind == 'coroutine')}def {this.name}():")
            this.add(f"    {awaiting} {inner.name}()")

        # close() links no frame but the one that it resumes, nor does throw() before 3.9.
        is_linked = way == "exhaust" or (way == "throw" and self.version >= (3, 9))
        first, last = callers + block.at(), callers + block.at(2)
        for this in outer:
            self.possible |= {(*first, this.name), (*last, this.name)}
            first += this.at(-1)
            last += this.at(-1) if is_linked else ()
        self.possible |= {(*first, leaf.name), (*last, leaf.name)}

        leaf.add(*["@types.coroutine"] * (kind == "coroutine"))
        leaf.add(f"{'async ' * (kind == 'async generator')}def {leaf.name}():")
        leaf.add(f"    try: {self.function(first + leaf.at(), depth // 2)}(); yield")
        leaf.add(f"    finally: {self.function(last + leaf.at(), depth)}()")

        start, end = "x.send(None)", {"throw": "x.throw(KeyError)", "close": "x.close()"}
        if kind == "async generator":
            start = "list(x.asend(None))"
            end = {"throw": "list(x.athrow(KeyError))", "close": "list(x.aclose())"}
        elif kind == "generator":
            end["exhaust"] = self.random.choice(["list(x)", "for _ in x: pass"])
        block.add(f"    x = {chain[0].name}(); {start}", "    try:")
        block.add(f"        {end.get(way, start)}", "    except ENDS: pass")

    def stack_of(self, sample):
        frames = [frame for frame in sample.python if frame.name != "[gc]"]
        if frames and frames[-1].name == "tracer":
            frames.pop()
        names = [frame.name.rpartition(".")[2] for frame in frames]
        lines = [frame.line * (frame.name != "<module>") for frame in frames]
        return (*zip(names[:-1], lines, strict=False), *names[-1:])


class Verdict:
    """The samples of one run: all, those that say they are lost, and the impossible by stack."""

    def __init__(self, program, profile):
        self.count, self.lost, self.impossible = profile.count, 0, Counter()
        for sample in profile.samples:
            stack = program.stack_of(sample)
            if any(frame.name == "[unknown]" for frame in sample.python):
                self.lost += sample.count
            elif stack not in program.possible:
                self.impossible[stack] += sample.count


def judge(host, pythons, seed, seconds):
    """Runs a program on each interpreter, one after another. Returns the verdict for each."""
    programs, runs = {}, {}
    for python in pythons:
        programs[python] = Program(seed, python.version, seconds)
        (host.folder / f"random_{python}.py").write_text(programs[python].source())
        runs[python] = host.start(python, "-S", f"random_{python}.py").wait_for_line("ready")
    recording = host.record()
    for run in runs.values():
        run.tell()
        for name in THREADS:
            run.wait_for_line(f"{name} is done")
    profile = recording.stop()
    for run in runs.values():
        run.close()
    verdicts = {p: Verdict(programs[p], profile.labelled(pid=runs[p].pid)) for p in pythons}
    lost = sum(verdict.lost for verdict in verdicts.values())
    assert lost <= sum(profile.losses[reason] for reason in REASONS), f"uncounted losses\n{profile}"
    return verdicts
