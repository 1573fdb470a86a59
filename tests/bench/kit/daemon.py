"""`brood daemon` on a stage, by default with its own defaults."""

import signal
import time

from harness import pprof
from harness.process import PATIENCE

HZ, INTERVAL = 19, 60.0  # its defaults


class Daemon:
    def __init__(self, stage, interval=INTERVAL, *options):
        self._config, self._latest = stage.folder / "brood.conf", stage.folder / "out/latest.pb.gz"
        self._write_config(interval)
        options += ("--config", self._config, "--output-dir", self._latest.parent)
        self.meter = stage.start_metered(stage.brood, "daemon", *options)
        self.meter.process.wait_for_sampling()

    def _write_config(self, interval):
        self._interval = interval
        self._config.write_text(f"interval = {interval}\n")

    def start_interval(self, seconds):
        """Reloads, so that a short first interval can fill the caches for one of full length."""
        self._write_config(seconds)
        process = self.meter.process.signal(signal.SIGHUP)
        process.wait_until(lambda: "reloaded" in process.stderr)

    def wait_for_profile(self, meanwhile=lambda: time.sleep(0.1)):
        last, deadline = self._latest.resolve(), time.monotonic() + self._interval + PATIENCE
        while self._latest.resolve() == last:
            assert time.monotonic() < deadline, f"it writes nothing: {self.meter.process}"
            meanwhile()
        time.sleep(0.1)  # for it to tidy the folder

    def cpu_share_of_next_interval(self):
        """Of one core, up to and including the writing of the profile."""
        before, start = self.meter.cpu_seconds(), time.monotonic()
        self.wait_for_profile()
        return (self.meter.cpu_seconds() - before) / (time.monotonic() - start)

    def latest_profile(self):
        return pprof.read(self._latest)

    def stop(self):
        self.meter.interrupt()
        return self.latest_profile()
