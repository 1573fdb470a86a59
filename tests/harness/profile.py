"""A profile as the tests see it, whichever format it was read from."""

from collections import Counter
from dataclasses import dataclass, field, replace
from functools import cached_property


@dataclass(frozen=True)
class Frame:
    kind: str  # python, native, kernel or marker; in a folded file, a root frame is a marker too
    name: str
    file: str = ""
    line: int = 0
    library: str = ""
    start_line: int = field(default=0, compare=False)  # of its function

    def __str__(self):
        return f"{self.name}:{self.line}" if self.line else self.name


@dataclass(frozen=True)
class Sample:
    frames: tuple[Frame, ...]  # root first
    count: int
    seconds: float
    labels: dict = field(default_factory=dict)

    @cached_property
    def python(self):
        return tuple(frame for frame in self.frames if frame.kind == "python")

    @cached_property
    def names(self):
        return tuple(frame.name for frame in self.frames)


@dataclass(frozen=True, repr=False)
class Profile:
    samples: list[Sample]
    sample_types: list[tuple[str, str]] = field(default_factory=list)
    period: int = 0
    start_ns: int = 0
    duration_ns: int = 0
    comments: dict[str, str] = field(default_factory=dict)
    build_ids: dict[str, str] = field(default_factory=dict)  # by the mapping's name

    @property
    def seconds(self):
        return sum(sample.seconds for sample in self.samples)

    @property
    def count(self):
        return sum(sample.count for sample in self.samples)

    @property
    def accounted(self):
        """The CPU seconds that brood says the kernel charged to the same processes."""
        return int(self.comments["brood.accounted_ns"]) / 1e9

    @property
    def losses(self):
        prefix = "brood.lost."
        lost = {key: int(n) for key, n in self.comments.items() if key.startswith(prefix)}
        return Counter({key.removeprefix(prefix): n for key, n in lost.items() if n})

    def where(self, condition):
        return replace(self, samples=[*filter(condition, self.samples)])

    def labelled(self, **labels):
        return self.where(lambda sample: labels.items() <= sample.labels.items())

    def under(self, name):
        """The samples that have this function anywhere in their stack."""
        return self.where(lambda sample: name in sample.names)

    def label_values(self, key):
        return {sample.labels.get(key) for sample in self.samples}

    def __repr__(self):
        """The heaviest stacks, for the message of a failed assertion."""
        stacks = Counter()
        for sample in self.samples:
            leaf_end = ";".join(map(str, sample.frames[-8:]))
            stacks[f"{sample.labels.get('process', '')}: {leaf_end}"] += sample.seconds
        lines = [f"{self.seconds:.3f} s in {self.count} samples; lost: {dict(self.losses)}"]
        lines += [f"{seconds:9.4f} s  {stack}" for stack, seconds in stacks.most_common(12)]
        return "\n".join(lines)
