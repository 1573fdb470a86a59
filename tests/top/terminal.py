"""A shell in a tmux of the test's own, which is typed into and read as a user would."""

import re
import subprocess
import time
from dataclasses import dataclass

from harness import beds
from harness.process import PATIENCE

ROW = re.compile(r" *([\d.]+)%(?: +[\d.]+ s)? +([\d.]+)%(?: +[\d.]+ s)?  (.*)")


@dataclass
class Row:
    self_share: float
    total_share: float
    cells: list

    @property
    def name(self):
        return self.cells[-1].split(" (")[0]


class Screen:
    def __init__(self, text):
        self.text = text
        self.lines = text.splitlines()
        matches = filter(None, map(ROW.fullmatch, self.lines))
        self.rows = [Row(float(m[1]), float(m[2]), re.split("  +", m[3])) for m in matches]
        self.names = [row.name for row in self.rows]
        samples = re.search(r"(\d+) sample", self.lines[0])
        self.samples = int(samples[1]) if samples else 0

    def __contains__(self, text):
        return text in self.text

    def __repr__(self):
        return self.text

    def row(self, name):
        return self.rows[self.names.index(name)]


class Terminal:
    """The server runs on the host, and ends with it."""

    def __init__(self, host):
        self.host = host
        self._tmux = [beds.require_command("tmux"), "-u", "-S", host.folder / "tmux.socket"]
        size = ["-x", 120, "-y", 30]
        host.run(*self._tmux, "-f", "/dev/null", "new-session", "-d", *size, "PS1='$ ' dash -i")
        self.wait_for("$")

    def tmux(self, *words):
        command = [*self._tmux, *map(str, words)]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout

    def press(self, *keys):
        self.tmux("send-keys", *keys)
        return self

    def type(self, line):
        return self.press("-l", line).press("Enter")

    def resize(self, columns, lines):
        self.tmux("resize-window", "-x", columns, "-y", lines)
        return self

    def show(self, variable):
        return self.tmux("display-message", "-p", f"#{{{variable}}}").strip()

    def read(self, *options):
        return Screen(self.tmux("capture-pane", "-p", *options))

    def wait_until(self, condition):
        """The first screen to meet the condition that isn't being redrawn."""
        deadline = time.monotonic() + PATIENCE
        while not ((screen := self.read()).text == self.read().text and condition(screen)):
            assert time.monotonic() < deadline, f"it took too long:\n{screen}"
            time.sleep(0.03)
        return screen

    def wait_for(self, text):
        return self.wait_until(lambda screen: text in screen)
