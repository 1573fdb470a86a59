"""Profiles whose every figure is known, and their description for make_profile.c."""

import random
from dataclasses import dataclass, field
from typing import NamedTuple

PYTHON, NATIVE, INTERPRETER, KERNEL, MARKER = range(5)
LABELS = (
    "process",
    "thread",
    "container",
    "pod",
    "namespace",
    "unit",
    "container_id",
    "task",
    "state",
)
PACKAGES = "/srv/venv/lib/python3.12/site-packages"


class Frame(NamedTuple):
    kind: int
    name: str
    file: str = ""
    line: int = 0
    library: str = ""
    build_id: str = ""
    address: int = 0


def python(name, line=1, file="/srv/shop/app.py"):
    return Frame(PYTHON, name, file, line)


@dataclass
class Profile:
    type: str = "cpu"
    unit: str = "nanoseconds"
    host: str = "web-7"
    period: int = 10_000_000
    start_ns: int = 1_798_175_400 * 10**9
    duration_ns: int = 10 * 10**9
    accounted_ns: int = 0
    dropped: int = 0
    samples: list = field(default_factory=list)

    def add(self, count, *stack, **labels):
        self.samples.append((count, stack, labels))
        return self

    def describe(self):
        frames = list(dict.fromkeys(frame for _, stack, _ in self.samples for frame in stack))
        numbers = {frame: str(number) for number, frame in enumerate(frames)}
        fields = [self.type, self.unit, self.host, self.period, self.start_ns, self.duration_ns]
        fields += [self.accounted_ns, self.dropped, len(frames)]
        fields += [part for frame in frames for part in frame]
        fields.append(len(self.samples))
        for count, stack, labels in self.samples:
            fields += [count, labels.get("pid", 0), labels.get("tid", 0)]
            fields += [labels.get(label, "") for label in LABELS]
            fields += [len(stack), *map(numbers.get, stack)]
        return "\0".join(map(str, [*fields, ""])).encode(errors="surrogateescape")


def shop():
    """1,000 samples of 10 ms, with each kind of frame and each label."""
    module = python("<module>", 90)
    view = python("Flask.dispatch", 880, f"{PACKAGES}/flask/app.py")
    blas = {"library": "/usr/lib/libopenblas.so.0", "build_id": "5ca1ab1e"}
    write = Frame(NATIVE, "write", library="/usr/lib/libc.so.6")
    collect = Frame(INTERPRETER, "gc_collect", library="/usr/bin/python3.12")
    web = {"process": "gunicorn", "pid": 11, "container": "web-1", "state": "running"}
    web |= {"pod": "web", "namespace": "shop", "unit": "docker.service"}
    first = web | {"tid": 11, "thread": "MainThread"}
    second = web | {"tid": 12, "thread": "worker-1", "task": "checkout"}
    batch = {"process": "batch.py", "pid": 20, "tid": 20, "state": "io-wait"}
    walk = python("walk", 60)

    profile = Profile(accounted_ns=10_030_000_000, dropped=3)
    profile.add(300, module, view, python("price", 41), **first)
    profile.add(100, module, view, python("price", 42), **second)
    profile.add(150, module, view, python("rank", 50), Frame(NATIVE, "dgemm", **blas), **first)
    profile.add(
        50, module, view, python("rank", 50), Frame(NATIVE, "", address=0x1A2B0, **blas), **first
    )
    profile.add(120, module, python("save", 70), write, Frame(KERNEL, "vfs_write"), **batch)
    profile.add(180, module, walk, walk, walk, python("price", 41), **batch)
    profile.add(60, module, walk, collect, **batch)
    profile.add(40, Frame(MARKER, "[unknown]"), write, **batch)
    return profile


# Each name as a process has it, and as it is to be shown.
HOSTILE = {
    name: name
    for name in (
        "</script><script>window.broken=1</script>",
        "<!--<script>",
        "<img src=x onerror='window.broken=1'>",
        "]]>&amp \"double\" 'single' back\\slash\\",
        "计算总额",
        "𠮷🔥",
        "__proto__",
        "constructor",
        "%s%n${x}`",
    )
} | {
    "\x1b[31mred\x07": "\ufffd[31mred\ufffd",
    "two\nlines\u2028": "two\ufffdlines\ufffd",
    "semi;colon": "semi:colon",
    "latin\udce9": "latin\ufffd",
}


def hostile():
    profile = Profile(host="</title><b>\x1b")
    for name in HOSTILE:
        profile.add(1, python(name, 1, name), **dict.fromkeys(LABELS, name))
    return profile


NAMESAKES = {
    "get (billing/api/views.py)": python("get", 0, "/srv/billing/api/views.py"),
    "get (search/api/views.py)": python("get", 0, "/srv/search/api/views.py"),
    "scan (json/_fast.so)": Frame(NATIVE, "scan", library="/opt/json/_fast.so", build_id="01"),
    "scan (yaml/_fast.so)": Frame(NATIVE, "scan", library="/opt/yaml/_fast.so", build_id="02"),
}


def namesakes():
    """Each of NAMESAKES has a sixth of the time, and two copies of one library share the rest."""
    profile = Profile()
    copies = (Frame(NATIVE, "crc", library=f"/{at}/libz.so", build_id="03") for at in "ab")
    for frame in *NAMESAKES.values(), *copies:
        profile.add(100, frame)
    return profile


def deep(depth):
    return Profile().add(1, *(python(f"level_{level}") for level in range(depth)))


def large(stacks):
    """Distinct stacks of about 30 frames, which fan out as those of an application do."""
    generator = random.Random(1)
    frames = [python(f"f{n // 4}", n % 4 + 1, f"/srv/app/m{n // 80}.py") for n in range(20_000)]
    profile = Profile()
    known = [tuple(frames[:12])]
    for number in range(stacks):
        base = generator.choice(known)
        kept = generator.randint(max(len(base) - 6, 4), len(base))
        stack = (*base[: min(kept, 50)], *generator.choices(frames, k=generator.randint(2, 7)))
        known.append(stack)
        profile.add(1, *stack, process="app", pid=100 + number % 8)
    return profile
