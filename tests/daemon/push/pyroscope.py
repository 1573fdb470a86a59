"""What Pyroscope does with a request, by either protocol, with its default limits.

This follows its distributor, validation and OTLP handler at grafana/pyroscope 3fe6a457.
"""

import re
import time
from collections import Counter
from dataclasses import dataclass, field

MAX_SAMPLES, MAX_DEPTH, MAX_LABELS, MAX_LABEL_VALUE = 16000, 1000, 30, 2048
MAX_AGE, MAX_LEAD = 3600, 600  # seconds


class Rejection(Exception):
    def __init__(self, status, text):
        super().__init__(text)
        self.status = status


def check(holds, text):
    if not holds:
        raise Rejection(400, text)


@dataclass
class Pyroscope:
    max_series: int = 5000
    max_body: int | None = None  # bytes as they are sent
    series: dict = field(default_factory=dict)  # samples, by label set and then by millisecond

    def push(self, request):
        """Raises the first rejection, but only once every series has had its turn."""
        if self.max_body and len(request.body) > self.max_body:
            if request.protocol == "otlp":
                raise Rejection(413, f"profile payload size exceeds limit of {self.max_body} B")
            raise Rejection(429, f"exceeded {self.max_body} byte http.MaxBytesReader limit")
        rejections = []
        for series in request.series:
            try:
                self._push_series(series.tags, series.profile)
            except Rejection as rejection:
                rejections.append(rejection)
        if rejections:
            raise rejections[0]

    def _push_series(self, tags, profile):
        age = time.time() - profile.start_ns / 1e9
        check(-MAX_LEAD < age < MAX_AGE, "profile is outside of ingestion window")
        check(len(profile.samples) <= MAX_SAMPLES, "the profile exceeds the samples count limit")
        check(all("-" not in name for name, _ in profile.sample_types), "sample type contains -")
        check(len(tags) <= MAX_LABELS, "profile series has too many label names")
        check(max(len(v.encode()) for v in tags.values()) <= MAX_LABEL_VALUE, "value too long")

        # The labels of samples make series too, but for the IDs of spans.
        pieces = {}
        for sample in profile.samples:
            own = {k: v for k, v in sample.labels.items() if k not in ("trace_id", "span_id")}
            check(all(re.fullmatch(r"[a-zA-Z_][\w.]*", key) for key in own), "invalid label name")
            labels = frozenset((tags | own).items())
            pieces.setdefault((labels, profile.sample_types[-1]), []).append(sample)
        for key, samples in pieces.items():
            if key not in self.series and len(self.series) >= self.max_series:
                limit = f"({len(self.series)}/{self.max_series})"
                raise Rejection(429, f"Maximum active series limit exceeded {limit}, reduce them")
            # Another profile of the same millisecond is answered with 200, and dropped.
            self.series.setdefault(key, {}).setdefault(profile.start_ns // 10**6, samples)

    def flame_graph(self, **labels):
        """Counts by stack. As on the server, a function is known by its name alone."""
        boxes = Counter()
        for (own, _), profiles in self.series.items():
            if labels.items() <= own:
                for sample in (sample for samples in profiles.values() for sample in samples):
                    boxes[sample.names[:MAX_DEPTH]] += sample.count
        return boxes
