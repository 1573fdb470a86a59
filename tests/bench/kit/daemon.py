"""`brood daemon` on a stage, by default with its own defaults."""

import signal
import time
from itertools import pairwise
from typing import NamedTuple

from harness import pprof
from harness.process import PATIENCE

HZ, INTERVAL = 19, 60.0  # its defaults
WARM_UP_PROFILES, WARM_UP_INTERVAL = 4, 1
WRITING_MARGIN = 0.2  # the last seconds of an interval count as writing


class Use(NamedTuple):
    """Shares of one core, over a whole interval."""

    sampling: float
    writing: float


class Daemon:
    def __init__(self, stage, interval=INTERVAL, *options):
        self._config, self._latest = stage.folder / "brood.conf", stage.folder / "out/latest.pb.gz"
        self._write_config(interval)
        options += ("--config", self._config, "--output-dir", self._latest.parent)
        self.meter = stage.start_metered(stage.brood, "daemon", *options)
        self.meter.process.wait_for_sampling()
        self._began = time.monotonic()  # the current interval

    def _write_config(self, interval):
        self._interval = interval
        self._config.write_text(f"interval = {interval}\n")

    def warm_up(self, then):
        """Lets short intervals fill the caches, and reloads to start one of `then` seconds.

        It takes several, since each profile has samples of the daemon writing the one before.
        """
        for _ in range(WARM_UP_PROFILES):
            self.wait_for_profile()
        self._write_config(then)
        process = self.meter.process.signal(signal.SIGHUP)
        process.wait_until(lambda: "reloaded" in process.stderr)
        self._began = time.monotonic()

    def wait_for_profile(self, meanwhile=lambda: time.sleep(0.1)):
        last, deadline = self._latest.resolve(), time.monotonic() + self._interval + PATIENCE
        while self._latest.resolve() == last:
            assert time.monotonic() < deadline, f"it writes nothing: {self.meter.process}"
            meanwhile()
        time.sleep(0.1)  # for it to tidy the folder

    def measure_next_interval(self):
        start, readings = time.monotonic(), [self.meter.cpu_seconds()]
        self._began += self._interval
        time.sleep(max(self._began - WRITING_MARGIN - start, 0))
        readings.append(self.meter.cpu_seconds())
        self.wait_for_profile()
        readings.append(self.meter.cpu_seconds())
        assert time.monotonic() < self._began + self._interval, "an interval was missed"
        return Use(*((after - before) / self._interval for before, after in pairwise(readings)))

    def latest_profile(self):
        return pprof.read(self._latest)

    def stop(self):
        self.meter.interrupt()
        return self.latest_profile()
