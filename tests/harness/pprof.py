"""Reads pprof straight from the wire format, so as to share no schema or code with brood."""

import gzip
from collections import defaultdict
from functools import cache
from pathlib import Path

from harness.profile import Frame, Profile, Sample

KINDS = {"[python]": "python", "[kernel.kallsyms]": "kernel", "[brood]": "marker"}
VARINT, LENGTH_DELIMITED = 0, 2


def varint(data, at):
    value = shift = 0
    while data[at] & 0x80:
        value |= (data[at] & 0x7F) << shift
        at, shift = at + 1, shift + 7
    return value | data[at] << shift, at + 1


class Message:
    """The fields of one protobuf message, by number."""

    def __init__(self, data):
        self.fields = defaultdict(list)
        at = 0
        while at < len(data):
            key, at = varint(data, at)
            assert key & 7 in (VARINT, LENGTH_DELIMITED), "pprof has no other wire types"
            value, at = varint(data, at)
            if key & 7 == LENGTH_DELIMITED:
                assert at + value <= len(data), "the message is cut short"
                value, at = data[at : at + value], at + value
            self.fields[key >> 3].append(value)

    def number(self, field):
        return self.fields[field][-1] if self.fields[field] else 0

    def numbers(self, field):
        for value in self.fields[field]:
            if isinstance(value, int):
                yield value
                continue
            number = shift = 0
            for byte in value:  # packed; as varint(), but this loop is where the time goes
                if byte < 0x80:
                    yield number | byte << shift
                    number = shift = 0
                else:
                    number, shift = number | (byte & 0x7F) << shift, shift + 7

    def messages(self, field):
        return [Message(data) for data in self.fields[field]]

    def by_id(self, field):
        return {message.number(1): message for message in self.messages(field)}


def read(path):
    profile = Message(gzip.decompress(Path(path).read_bytes()))
    strings = [data.decode() for data in profile.fields[6]]
    mappings, functions = profile.by_id(3), profile.by_id(5)

    def text(message, field):
        return strings[message.number(field)]

    def frames_of(location):
        mapping = text(mappings[location.number(2)], 5)
        kind = KINDS.get(mapping, "native")
        library = mapping if kind == "native" else ""
        for line in location.messages(4):
            function = functions[line.number(1)]
            name, file = text(function, 2), text(function, 4)
            yield Frame(kind, name, file, line.number(2), library, function.number(5))

    locations = {id: [*frames_of(location)] for id, location in profile.by_id(4).items()}

    @cache
    def label_of(data):
        label = Message(data)
        return text(label, 1), text(label, 2) or label.number(3)

    def sample_of(sample):
        leaf_first = [frame for id in sample.numbers(1) for frame in locations[id]]
        count, nanoseconds = sample.numbers(2)
        labels = dict(map(label_of, sample.fields[3]))
        return Sample(tuple(reversed(leaf_first)), count, nanoseconds / 1e9, labels)

    return Profile(
        samples=[sample_of(sample) for sample in map(Message, profile.fields[2])],
        sample_types=[(text(type, 1), text(type, 2)) for type in profile.messages(1)],
        period=profile.number(12),
        start_ns=profile.number(9),
        duration_ns=profile.number(10),
        comments=dict(strings[index].partition("=")[::2] for index in profile.numbers(13)),
        build_ids={text(mapping, 5): text(mapping, 6) for mapping in mappings.values()},
    )
