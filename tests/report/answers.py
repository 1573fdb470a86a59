"""Reading what `brood report` answers, as its user and as a script would."""

import json
import re
import shutil
import subprocess
from contextlib import contextmanager
from dataclasses import dataclass

from harness.beds import BROOD, TESTS
from harness.host import Host

SCREEN = 45  # lines
AMOUNT = r" *([\d.]+)% +([\d.]+) s"


@contextmanager
def new_host():
    with Host() as host:
        shutil.copytree(TESTS / "report" / "workloads", host.folder, dirs_exist_ok=True)
        yield host


@dataclass
class Row:
    share: float
    seconds: float
    text: str

    @property
    def name(self):
        return self.text.strip().split(" (")[0]


class Answer:
    def __init__(self, text):
        self.text = text

    def __repr__(self):
        return self.text

    def fits_a_screen(self):
        return self.text.count("\n") <= SCREEN

    def _rows(self, heading, before_text):
        table = re.search(rf"^{heading}.*\n((?:.+\n)+)", self.text, re.MULTILINE)
        assert table, self
        rows = [re.fullmatch(f"{AMOUNT}{before_text}(.*)", line) for line in table[1].splitlines()]
        return [Row(float(row[1]), float(row[2]), row.groups()[-1]) for row in rows]

    def groups(self, heading):
        return self._rows(rf" +Total +{heading}", "  ")

    @property
    def functions(self):
        """With their self time."""
        return self._rows(" +Self +Total .*Function", rf"{AMOUNT} +(?:\d+%  )?")

    @property
    def tree(self):
        """With their total time, and indented."""
        return self._rows(" +Total +Self  ", "  .{6}  ")

    @property
    def heaviest_path(self):
        """The tree's first lines, as long as each is called by the one before."""
        rows = self.tree
        depths = [(len(row.text) - len(row.text.lstrip())) // 2 for row in rows]
        end = next((i for i, depth in enumerate(depths) if depth != i), len(rows))
        return [row.text.strip() for row in rows[:end]]


class Recorded:
    """A stored profile, which can be asked questions that need no warning."""

    def __init__(self, path, **facts):
        self.path = path
        vars(self).update(facts)

    def run(self, *arguments):
        command = [BROOD, "report", self.path, *map(str, arguments)]
        result = subprocess.run(command, cwd=self.path.parent, capture_output=True, text=True)
        assert result.returncode == 0, result.stderr
        return result

    def ask(self, *arguments):
        result = self.run(*arguments)
        assert "warning" not in result.stderr
        return Answer(result.stdout)

    def json(self, *arguments):
        return json.loads(self.ask(*arguments, "--format", "json").text)
