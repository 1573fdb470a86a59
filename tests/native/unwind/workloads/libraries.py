"""libraries.py NAME SECONDS: keeps a library busy that we didn't write."""

import sys

import truth


def with_numpy():
    import numpy

    numbers = numpy.random.default_rng(1).random(50_000)
    return lambda: (
        numpy.sort(numbers),
        numpy.exp(numbers).sum(),
        numpy.fft.rfft(numbers),
        numpy.unique((numbers * 100).astype(int)),
    )


def with_openblas():
    import numpy

    double = numpy.random.default_rng(1).random((300, 300))
    single, complex_ = double.astype("f4"), double[:150, :150] * 1j

    def multiply():
        return double @ double, single @ single, complex_ @ complex_, double @ double[0]

    return multiply


def with_sqlite3():
    import sqlite3

    query = """
        with recursive n(i) as (select 1 union all select i + 1 from n where i < 5000)
        select hex(i * 7919 % 1000) as k, count(*), group_concat(i) from n group by k order by 3
    """
    database = sqlite3.connect(":memory:")
    return lambda: database.execute(query).fetchall()


def with_hashlib():
    import hashlib

    data = bytes(100_000)
    names = ["md5", "sha1", "sha256", "sha512", "sha3_256", "sm3"]
    return lambda: (
        [hashlib.new(name, data).digest() for name in names],
        hashlib.pbkdf2_hmac("sha256", b"a", b"b", 1000),
        hashlib.scrypt(b"a", salt=b"b", n=256, r=4, p=1),
    )


def with_orjson():
    import orjson

    rows = [{"id": i, "name": "row", "values": [i / 7, None, [True]]} for i in range(2000)]
    return lambda: orjson.loads(orjson.dumps(rows, option=orjson.OPT_SORT_KEYS))


step = globals()["with_" + sys.argv[1]]()
truth.say("ready")
truth.spin(float(sys.argv[2]), step)
