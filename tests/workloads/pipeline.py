"""A pandas pipeline. With an argument, it reports what tracemalloc gives each of its lines."""

import sys
import tracemalloc
from collections import Counter

import numpy as np
import pandas as pd

import truth

ROWS = 1_000_000


def pipeline():
    random = np.random.default_rng(1)
    orders = pd.DataFrame({"customer": random.integers(0, ROWS // 10, ROWS)})
    orders["price"] = random.random(ROWS)
    measures = pd.DataFrame(random.random((ROWS, 8)))
    customers = pd.DataFrame({"customer": np.arange(ROWS // 10), "region": np.arange(ROWS // 10)})
    names = pd.Series([f"customer number {number:040}" for number in range(ROWS // 10)])
    joined = orders.merge(customers, on="customer")
    wide = pd.concat([joined, measures], axis=1).copy()
    dear = wide[wide["price"] > 0.5]
    ranked = dear.sort_values("price")
    totals = wide.groupby("customer").sum()
    return orders, measures, names, joined, wide, dear, ranked, totals


def by_line(snapshot):
    lines = Counter()
    for statistic in snapshot.statistics("traceback"):
        own = [frame for frame in statistic.traceback if frame.filename == __file__]
        if own:
            lines[own[-1].lineno] += statistic.size
    return lines


if sys.argv[1:]:
    tracemalloc.start(30)
    kept = pipeline()
    truth.report(lines=by_line(tracemalloc.take_snapshot()))
else:
    truth.pause()
    kept = pipeline()
    truth.say("done")
    sys.stdin.readline()
