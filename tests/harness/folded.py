"""Reads folded stacks: `root;...;leaf COUNT` on each line, in UTF-8."""

import re

from harness.profile import Frame, Profile, Sample


def parse_frame(text):
    if match := re.fullmatch(r"(.+?) \((.*):(\d+)\)", text):
        return Frame("python", match[1], file=match[2], line=int(match[3]))
    if match := re.fullmatch(r"(.+)_\[k\]", text):
        return Frame("kernel", match[1])
    if match := re.fullmatch(r"(.+) \((.*\D.*)\)", text):
        return Frame("native", match[1], library=match[2])
    return Frame("marker", text)


def parse(text, hz):
    samples = []
    for line in text.split("\n")[:-1]:
        stack, count = line.rsplit(" ", 1)
        frames = tuple(map(parse_frame, stack.split(";")))
        samples.append(Sample(frames, int(count), int(count) / hz))
    return Profile(samples)


def read(path, hz):
    return parse(path.read_bytes().decode(), hz)
