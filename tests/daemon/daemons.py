"""A daemon on a test's own host, and what it has written."""

import signal
from collections import Counter

from harness import pprof
from harness.host import FAVOURED
from harness.process import eventually
from harness.profile import Profile


def profiles_in(folder):
    return sorted(map(pprof.read, folder.glob("brood-*.pb.gz")), key=lambda p: p.start_ns)


def joined(profiles):
    losses = sum((profile.losses for profile in profiles), Counter())
    return Profile(
        [sample for profile in profiles for sample in profile.samples],
        comments={f"brood.lost.{reason}": str(count) for reason, count in losses.items()},
    )


class Daemon:
    """Its settings are in a file, so that `reload` can change them."""

    def __init__(self, host, env=None, **settings):
        self.folder = host.folder / "profiles"
        self.config = host.folder / "brood.conf"
        self.metrics_file = host.folder / "brood.prom"
        self.settings = {
            "output_dir": self.folder,
            "metrics_file": self.metrics_file,
            "interval": "1s",
        } | settings
        self.write_config(self.settings)
        self.process = host.start(*FAVOURED, host.brood, "daemon", "--config", self.config, env=env)
        self.process.wait_for_sampling()

    def write_config(self, settings):
        lines = (f"{name} = {value}\n" for name, value in settings.items() if value is not None)
        self.config.write_text("".join(lines))

    def reload(self, **changes):
        """Says whether the changes were accepted. None removes a setting."""

        def answers():
            return [self.process.stderr.count(text) for text in ("reloaded the", "is refused")]

        before = answers()
        self.write_config(self.settings | changes)
        self.process.signal(signal.SIGHUP).wait_until(lambda: answers() != before)
        accepted = answers()[0] > before[0]
        if accepted:
            self.settings |= changes
        return accepted

    def wait_for_message(self, text):
        self.process.wait_until(lambda: text in self.process.stderr)

    def metrics(self):
        lines = eventually(self.metrics_file.exists) and self.metrics_file.read_text().splitlines()
        pairs = (line.removeprefix("brood_").split() for line in lines if line[0] != "#")
        return {name: float(value) for name, value in pairs}

    def wait_for_profiles(self, count):
        """Until it has written that many more, and has pruned after them."""
        wanted = self.metrics()["profiles_written_total"] + count
        eventually(lambda: self.metrics()["profiles_written_total"] >= wanted)

    def stop(self, status=0):
        self.process.signal(signal.SIGTERM).finish(status)
        return profiles_in(self.folder)
