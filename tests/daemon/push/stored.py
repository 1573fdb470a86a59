"""Profiles that an earlier daemon is supposed to have left unsent."""

import gzip
import time

PERIOD = 10**7


def varint(number):
    return bytes([number & 0x7F | 0x80]) + varint(number >> 7) if number > 0x7F else bytes([number])


def message(*fields):
    """Fields are pairs of a number, and an integer or bytes."""
    return b"".join(
        varint(number << 3) + varint(value)
        if isinstance(value, int)
        else varint(number << 3 | 2) + varint(len(value)) + value
        for number, value in fields
    )


def encode(samples, start, kind, weight):
    """Samples are triples of labels, Python functions from the root, and a count.

    A function is a name in app.py, or a pair of name and file.
    """
    strings, functions = {"": 0}, {}

    def text(string):
        return strings.setdefault(string, len(strings))

    def label(key, value):
        return message((1, text(key)), (3, value) if isinstance(value, int) else (2, text(value)))

    def sample(labels, stack, count):
        ids = [(1, functions.setdefault(name, len(functions) + 1)) for name in reversed(stack)]
        labels = [(3, label(*pair)) for pair in labels.items()]
        return message(*ids, (2, count), (2, int(count * weight * PERIOD)), *labels)

    measure = message((1, text(kind[0])), (2, text(kind[1])))
    fields = [(1, message((1, text("samples")), (2, text("count")))), (1, measure)]
    fields += [(2, sample(*triple)) for triple in samples]
    fields += [(3, message((1, 1), (5, text("[python]"))))]
    for function, id in functions.items():
        name, file = (function, "app.py") if isinstance(function, str) else function
        fields += [(4, message((1, id), (2, 1), (4, message((1, id), (2, 7)))))]
        fields += [(5, message((1, id), (2, text(name)), (4, text(file))))]
    tick = message((1, text(kind[0].removeprefix("inuse_"))), (2, text(kind[1])))
    fields += [(9, start * 10**9), (10, 10**9), (11, tick), (12, PERIOD), (14, text(kind[0]))]
    fields += [(13, text("brood.format=1")), (13, text("brood.host=node-7"))]
    return gzip.compress(message(*fields, *((6, string.encode()) for string in strings)), 1)


def leave(folder, protocol, age=100, samples=None, kind=("cpu", "nanoseconds"), weight=1):
    """Returns the profile's path."""
    start = int(time.time()) - age
    stamp = time.strftime("%Y%m%dT%H%M%SZ", time.gmtime(start))
    path = folder / f"brood-{stamp}.pb.gz"
    folder.mkdir(exist_ok=True)
    path.write_bytes(encode(samples or [({"process": "app.py"}, ["main"], 1)], start, kind, weight))
    (folder / f".brood-push-{protocol}-{stamp}").touch()
    return path
