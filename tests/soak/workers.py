"""Processes of load.py, as the soak gives them their orders."""

import os
from collections import Counter
from pathlib import Path

from subject import poll

from harness import interpreters

LOAD = Path(__file__).resolve().with_name("load.py")

# Their code objects are told apart in different ways.
CHAIN_PYTHONS = ["3.8", "debian", "3.14"]


class Workers:
    """`prefix` starts each one's command."""

    def __init__(self, host, hz, prefix=()):
        self.host, self.prefix = host, prefix
        self.env = {"PYTHONPATH": host.folder, "PERIOD": str(1 / hz)}
        self.processes, self.chains = [], {}
        self.done = Counter()

    def add(self, activity, *arguments, python=interpreters.DEBIAN):
        output = self.host.folder / f"worker-{len(self.processes)}.jsonl"
        with output.open("w") as file:
            command = [*self.prefix, python, "-SB", LOAD, activity, *arguments]
            process = self.host.start(*command, env=self.env, stdout=file)
        self.processes.append((activity, process))
        if activity == "chains":
            self.chains[process.pid] = output

    def add_chains(self, count):
        for number in range(count):
            name = CHAIN_PYTHONS[number % len(CHAIN_PYTHONS)]
            self.add("chains", python=interpreters.named(name))

    def work(self, counts):
        """Has each do its activity's count of deeds, and waits for all."""
        for activity, process in self.processes:
            process.tell(counts[activity])
        for activity, process in self.processes:
            self.done[process] += counts[activity]
            process.wait_until(lambda p=process: p.stderr.endswith(f"{self.done[p]}\n"))

    def deeds(self):
        """Those that `work` has asked for, by activity."""
        deeds = Counter()
        for activity, process in self.processes:
            deeds[activity] += self.done[process]
        return deeds

    def let_loose(self):
        self.work({activity: 1 for activity, _ in self.processes})
        for _, process in self.processes:
            process.tell()
        return self

    def wait_for_chains(self, count):
        """Until each worker that makes chains has finished that many more."""
        for _ in range(count):
            sizes = {output: os.path.getsize(output) for output in self.chains.values()}
            poll(lambda s=sizes: all(os.path.getsize(path) > s[path] for path in s))

    def chain_reports(self):
        """The lines of JSON in which the chains so far have told their stacks."""
        texts = (output.read_text() for output in self.chains.values())
        return [line for text in texts for line in text.split("\n")[:-1]]

    def finish(self):
        for _, process in self.processes:
            process.popen.stdin.close()
        for _, process in self.processes:
            process.finish()
