"""A running program, with its output collected as it comes."""

import json
import os
import re
import selectors
import subprocess
import time
from contextlib import suppress
from pathlib import Path

PATIENCE = 120  # seconds; only ever spent by a test that is about to fail


def eventually(condition):
    """Waits for something that no line of output announces, and returns the condition's value."""
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, "it took too long"
        time.sleep(0.02)
    return result


def output_of(*command, **options):
    """For a tool that needs no host of its own."""
    return subprocess.run(command, check=True, capture_output=True, text=True, **options).stdout


def assert_no_sanitizer_report(stderr):
    """An exit status would not tell of one in a child."""
    report = re.search(r"^.*(\w+Sanitizer:|: runtime error: )", stderr, re.MULTILINE)
    assert not report, stderr[report.start() :][:20_000]


class Process:
    def __init__(self, popen):
        self.popen = popen
        self._output = {popen.stdout: bytearray(), popen.stderr: bytearray()}
        self._drains = []
        self._selector = selectors.PollSelector()
        for pipe in filter(None, self._output):
            self._selector.register(pipe, selectors.EVENT_READ)

        # Its PID in its own namespace, which is the last in this list.
        status = Path(f"/proc/{popen.pid}/status").read_text(errors="replace")
        self.pid = int(re.search(r"^NSpid:.*\t(\d+)$", status, re.MULTILINE)[1])

    def __repr__(self):
        command = " ".join(map(str, self.popen.args))
        return f"{command}\nstatus: {self.status}\n{self.stdout[-2000:]}\n{self.stderr[-4000:]}"

    @property
    def stdout(self):
        return self._output[self.popen.stdout].decode(errors="replace")

    @property
    def stderr(self):
        return self._output[self.popen.stderr].decode(errors="replace")

    @property
    def status(self):
        return self.popen.poll()

    @property
    def reports(self):
        """What a workload has said so far through `truth.report`."""
        return [json.loads(line) for line in self.stdout.split("\n")[:-1] if line.startswith("{")]

    def cpu_seconds(self):
        """Of all its threads, ended or not. Linux derives a process's clock from its PID."""
        return time.clock_gettime(~self.popen.pid << 3 | 2)

    def messages(self, level):
        """brood's errors, warnings or hints."""
        return re.findall(rf"^brood: {level}: (.*)$", self.stderr, re.MULTILINE)

    def wait_until(self, condition):
        """Reads output until the condition holds, and returns its value."""
        deadline = time.monotonic() + PATIENCE
        while not (result := condition()):
            if not self._selector.get_map():
                with suppress(subprocess.TimeoutExpired):
                    self.popen.wait(1)  # for its status
                assert_no_sanitizer_report(self.stderr)
                raise AssertionError(f"it ended too early: {self}")
            assert time.monotonic() < deadline, f"it took too long: {self}"
            for key, _ in self._selector.select(timeout=1):
                if data := os.read(key.fd, 1 << 16):
                    self._output[key.fileobj] += data
                else:
                    self._selector.unregister(key.fileobj)
        return result

    def wait_for_line(self, line):
        self.wait_until(lambda: line in self.stdout.split("\n")[:-1])
        return self

    def wait_for_sampling(self):
        self.wait_until(lambda: re.search(r"^brood: sampling ", self.stderr, re.MULTILINE))
        return self

    def discard_output(self):
        """For a server that is left to itself, and would stop once its pipes are full."""
        for pipe in filter(None, self._output):
            self._selector.unregister(pipe)
            self._drains.append(subprocess.Popen("cat", stdin=pipe, stdout=subprocess.DEVNULL))

    def tell(self, line=""):
        """Sends a line to its standard input, for which `truth.pause` waits."""
        os.write(self.popen.stdin.fileno(), f"{line}\n".encode())
        return self

    def signal(self, number):
        self.popen.send_signal(number)
        return self

    def finish(self, status=0):
        """Waits for it, and for all that share its output, to end. None accepts any status."""
        self.popen.stdin.close()
        self.wait_until(lambda: not self._selector.get_map())
        self.popen.wait(PATIENCE)
        assert_no_sanitizer_report(self.stderr)
        assert status in (None, self.status), f"expected exit status {status}: {self}"
        return self

    def close(self):
        for popen in self.popen, *self._drains:
            popen.kill()
            popen.wait()
        for pipe in filter(None, (self.popen.stdin, *self._output)):
            pipe.close()
