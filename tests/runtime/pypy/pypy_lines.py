"""Ways to judge the lines in a profile of PyPy. Each frame's line is right, absent or wrong."""

import json
from collections import Counter


def frames_under(sample, name):
    frames = [frame for frame in sample.python if frame.name not in ("[gc]", "[jit]")]
    return frames[[frame.name for frame in frames].index(name) + 1 :]


class Tally:
    """Counts frames, once for each sample, and the innermost apart from its callers."""

    def __init__(self):
        self.leaf, self.callers, self.wrong = Counter(), Counter(), Counter()

    def add(self, frames, true_lines, count):
        for depth, (frame, line) in enumerate(zip(frames, true_lines, strict=True), 1):
            verdict = "absent" if not frame.line else "right" if frame.line == line else "wrong"
            (self.leaf if depth == len(frames) else self.callers)[verdict] += count
            if verdict == "wrong":
                self.wrong[f"{' '.join(map(str, frames[depth - 1 :]))}, not {line}"] += count

    def __repr__(self):
        return f"leaf {dict(self.leaf)}, callers {dict(self.callers)}: {self.wrong.most_common(5)}"


def share(counter, verdict):
    return counter[verdict] / counter.total()


def judge_hot_lines(host, pypy, jit, shapes, **options):
    """Yields a tally for each of these in hot_lines.py, of the samples in the hot function."""
    recording = host.record("--python-only", **options)
    host.introduce(pypy)
    reports = host.run(pypy, "--jit", jit, "hot_lines.py", *shapes).reports
    profile = recording.stop().under("measured")
    for report in reports:
        names, _, lines = zip(*report["hot_stack"], strict=True)
        tally = Tally()
        for sample in profile.samples:
            frames = frames_under(sample, "measured")
            if tuple(frame.name for frame in frames) == names:
                tally.add(frames, lines, sample.count)
        yield report["shape"], tally


def lines_of_program(host, pypy, name):
    """For each stack of functions that one of programs.py has, the stacks of lines that it has."""
    listed = json.loads(host.run(pypy, "--jit", "off", "program_lines.py", name).stdout)["lines"]
    return {tuple(map(tuple, functions)): lines for functions, lines in listed}


def judge_program_lines(profile, possible, tally):
    """Sets each sample that has possible functions against the nearest possible stack of lines."""
    for sample in profile.under("measured").under("repeat").samples:
        frames = frames_under(sample, "repeat")

        def misses(lines, frames=frames):
            return sum(f.line not in (0, line) for f, line in zip(frames, lines, strict=True))

        if stacks := possible.get(tuple((frame.file, frame.start_line) for frame in frames)):
            tally.add(frames, min(stacks, key=misses), sample.count)
    return tally
