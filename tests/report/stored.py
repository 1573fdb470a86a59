"""Writes pprof straight to the wire format, so that what brood reads is not of its own making."""

import gzip
from dataclasses import dataclass, field
from functools import cache
from itertools import pairwise

SECOND = 10**9
MIB = 2**20
START = 1_798_175_400  # 2026-12-25 05:10:00 UTC


@cache
def varint(number):
    number &= 2**64 - 1
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def message(**fields):
    """Fields are named `f1`, `f2`... Each is a number, bytes, or a list of those."""
    parts = []
    for name, values in fields.items():
        key = int(name[1:]) << 3
        for value in values if isinstance(values, list) else [values]:
            if isinstance(value, bytes):
                parts += [varint(key | 2), varint(len(value)), value]
            else:
                parts += [varint(key), varint(value)]
    return b"".join(parts)


def packed(numbers):
    return b"".join(map(varint, numbers))


class Numbering(dict):
    def __init__(self, first):
        self.first = first

    def __missing__(self, key):
        return self.setdefault(key, len(self) + self.first)


@dataclass
class Stored:
    """A profile as brood stores it. Frames are Python's: `name`, or `(name, file, line)`."""

    start: float = START
    seconds: float = 60
    hz: int = 100
    type: str = "cpu"
    comments: dict = field(default_factory=dict)
    samples: list = field(default_factory=list)
    tracks: dict = field(default_factory=dict)  # by thread and task: (end, sample, count)

    def period(self):
        return round(SECOND / self.hz)

    def types(self):
        """Of a sample's value and of the period, and their unit."""
        return self.type, self.type, "nanoseconds"

    def add(self, count, *stack, **labels):
        """A label is a text, a number, `(number, unit)`, or a list of those."""
        frames = [(frame, "/srv/app.py", 1) if isinstance(frame, str) else frame for frame in stack]
        self.samples.append((count, frames, labels))
        return self

    def then(self, count, *stack, after=0, pid=7, tid=7, **labels):
        """Adds samples with their times, which start `after` periods after that thread's last."""
        track = self.tracks.setdefault((pid, tid, labels.get("task")), [])
        start = after + (track[-1][0] if track else 0)
        track += [(start + 1 + i, len(self.samples), 1) for i in range(count)]
        return self.add(count, *stack, pid=pid, tid=tid, **labels)

    def encode_track(self, id, moments):
        ends, samples, counts = zip(*moments, strict=True)
        steps = (now - before for before, now in pairwise((0, *ends)))
        zigzag = (step << 1 ^ step >> 63 for step in steps)
        tick = round(SECOND / self.hz)
        return message(f1=id, f2=tick, f3=packed(zigzag), f4=packed(samples), f5=packed(counts))

    def encode(self):
        strings, functions, locations = Numbering(1), Numbering(1), Numbering(1)
        period = self.period()

        @cache
        def label(key, value):
            if isinstance(value, int):
                return message(f1=strings[key], f3=value)
            if isinstance(value, tuple):
                return message(f1=strings[key], f3=value[0], f4=strings[value[1]])
            return message(f1=strings[key], f2=strings[value])

        samples = [
            message(
                f1=packed(locations[frame] for frame in reversed(frames)),
                f2=packed([count, count * period]),
                f3=[
                    label(key, value)
                    for key, values in labels.items()
                    for value in (values if isinstance(values, list) else [values])
                ],
            )
            for count, frames, labels in self.samples
        ]
        *types, unit = self.types()
        value, tick = (message(f1=strings[type], f2=strings[unit]) for type in types)
        comments = {"format": 1, "host": "web-7"} | self.comments
        return message(
            f1=[message(f1=strings["samples"], f2=strings["count"]), value],
            f2=samples,
            f3=message(f1=1, f3=2**64 - 1, f5=strings["[python]"], f7=1, f8=1, f9=1, f10=1),
            f4=[
                message(f1=id, f2=1, f4=message(f1=functions[name, file], f2=line))
                for (name, file, line), id in locations.items()
            ],
            f5=[
                message(f1=id, f2=strings[name], f4=strings[file])
                for (name, file), id in functions.items()
            ],
            f9=round(self.start * SECOND),
            f10=round(self.seconds * SECOND),
            f11=tick,
            f12=period,
            f13=packed(strings[f"brood.{key}={text}"] for key, text in comments.items()),
            f6=[b"", *(text.encode() for text in strings)],
            f2000=[self.encode_track(*track) for track in enumerate(self.tracks.values())],
        )

    def write(self, path):
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(gzip.compress(self.encode()))
        return path


class StoredMemory(Stored):
    def period(self):
        return MIB // 2

    def types(self):
        return "inuse_space", "space", "bytes"

    def holds(self, mebibytes, *stack, pid=7, memory="own", **labels):
        """A stack of one marker has no kind of memory, as the kernel's figure gives it."""
        if stack[0][0] == "[":
            stack = [(stack[0], "", 0)]
        else:
            labels["memory"] = memory
        self.comments["accounted_bytes"] = self.comments.get("accounted_bytes", 0) + mebibytes * MIB
        return self.add(2 * mebibytes, *stack, pid=pid, **labels)
