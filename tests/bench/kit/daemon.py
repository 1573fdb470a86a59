"""`brood daemon` on a stage, by default with its own defaults."""

import signal
import tempfile
import time
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from bench.kit import programs
from harness import pprof
from harness.process import PATIENCE

HZ, INTERVAL = 19, 60.0  # its defaults
WARM_UP_PROFILES, WARM_UP_INTERVAL, WARM_UP_HZ = 6, 1, 1999
WARM_UP_SECONDS = 2 * WARM_UP_PROFILES * WARM_UP_INTERVAL + 3  # at most
WRITING_MARGIN = 0.2  # the last seconds of an interval count as writing


class Use(NamedTuple):
    """Shares of one core, over a whole interval."""

    sampling: float
    writing: float
    programs: float  # 0 unless they are timed

    @property
    def own(self):
        return self.sampling + self.writing


class Daemon:
    def __init__(self, stage, interval=INTERVAL, *options, hz=None):
        folder = Path(tempfile.mkdtemp(dir=stage.folder))
        self._config, self._latest = folder / "brood.conf", folder / "out/latest.pb.gz"
        self._hz = hz
        self._write_config(interval, hz)
        options += ("--config", self._config, "--output-dir", self._latest.parent)
        self.meter = stage.start_metered(stage.brood, "daemon", *options)
        self.meter.process.wait_for_sampling()
        self._began = time.monotonic()  # the current interval

    def _write_config(self, interval, hz):
        self._interval = interval
        self._config.write_text(f"interval = {interval}\n" + (f"frequency = {hz}\n" if hz else ""))

    def _reload(self, interval, hz):
        process = self.meter.process
        reloads = process.stderr.count("reloaded")
        self._write_config(interval, hz)
        process.signal(signal.SIGHUP)
        process.wait_until(lambda: process.stderr.count("reloaded") > reloads)
        self._began = time.monotonic()

    def warm_up(self):
        """Brings it to where it is after ten minutes, and then starts an interval.

        At a high rate it meets the rare files, such as its own, and indexes each once. A new rate
        empties the caches of sampling, so short intervals then fill those.
        """
        interval = self._interval
        for hz in WARM_UP_HZ, self._hz:
            self._reload(WARM_UP_INTERVAL, hz)
            for _ in range(WARM_UP_PROFILES):
                self.wait_for_profile()
        self._reload(interval, self._hz)

    def wait_for_profile(self, meanwhile=lambda: time.sleep(0.1)):
        last, deadline = self._latest.resolve(), time.monotonic() + self._interval + PATIENCE
        while self._latest.resolve() == last:
            assert time.monotonic() < deadline, f"it writes nothing: {self.meter.process}"
            meanwhile()
        time.sleep(0.1)  # for it to tidy the folder

    def measure_next_interval(self):
        pid = self.meter.process.popen.pid
        ran_before = programs.run_seconds(pid)
        start, readings = time.monotonic(), [self.meter.cpu_seconds()]
        self._began += self._interval
        time.sleep(max(self._began - WRITING_MARGIN - start, 0))
        readings.append(self.meter.cpu_seconds())
        self.wait_for_profile()
        readings.append(self.meter.cpu_seconds())
        assert time.monotonic() < self._began + self._interval, "an interval was missed"
        seconds = [after - before for before, after in pairwise(readings)]
        seconds.append(programs.run_seconds(pid) - ran_before)
        return Use(*(part / self._interval for part in seconds))

    def latest_profile(self):
        return pprof.read(self._latest)

    def stop(self):
        self.meter.interrupt()
        return self.latest_profile()
