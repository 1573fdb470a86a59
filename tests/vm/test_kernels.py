"""Debian's own kernels, and the conditions that may only be set up in a machine of our own."""

import json
import re

import pytest

from harness import beds, pprof, resident, vm
from harness.host import scratch_folder
from harness.ledger import Ledger
from harness.retake import statistical

# An emulated CPU takes few samples, and takes them late.
MARGIN = 0.15

long_form = beds.long_form(vm.IS_LONG)  # for what misses beside other tests


class Guest:
    """What one boot left behind; see scenarios.sh."""

    def __init__(self, folder):
        self.folder = folder

    def output(self, scenario, status):
        out, err, ended = (
            (self.folder / f"{scenario}.{part}").read_text() for part in ("out", "err", "status")
        )
        assert int(ended) == status, out + err
        return out, err

    def ledgers(self, scenario):
        out, _ = self.output(scenario, status=0)
        profile = pprof.read(self.folder / f"{scenario}.pb.gz")
        return [Ledger(profile, [json.loads(line)]) for line in out.splitlines()]


@pytest.fixture(scope="module", params=vm.KERNELS)
def guest(request):
    with scratch_folder() as folder:
        script = "long=yes\n" * vm.IS_LONG + (beds.TESTS / "vm/scenarios.sh").read_text()
        vm.run(request.param, script, folder)
        yield Guest(folder)


def test_loads_and_samples(guest):
    parent, child = guest.ledgers("sample")

    parent.assert_each_within(MARGIN)
    child.assert_each_within(MARGIN)


@long_form
def test_a_timer_that_skips_periods_loses_no_time_unsaid(guest):
    """An emulated CPU needs longer for a sample than this timer's period."""
    guest.output("late", status=0)
    profile = pprof.read(guest.folder / "late.pb.gz")
    explained = profile.seconds + profile.losses["timer_late"] * profile.period / 1e9

    with statistical:
        assert explained == pytest.approx(
            int(profile.comments["brood.accounted_ns"]) / 1e9, rel=0.1
        )


@long_form
def test_pypy_on_and_off_the_cpu(guest):
    beds.require_command("pypy3")
    guest.output("pypy", status=0)
    profile = pprof.read(guest.folder / "pypy.pb.gz")

    with statistical:
        assert profile.under("compute").seconds >= 0.5 * (1 - MARGIN), profile
        # Of two seconds, in which a guest's brood may still be reading PyPy's file.
        assert profile.under("rest").seconds >= 1, profile


def test_memory_by_line_and_at_an_oom_kill(guest):
    out, log = guest.output("memory", status=137)
    profile = pprof.read(guest.folder / "memory.pb.gz")
    ended = json.loads(out)
    victim = profile.where(lambda sample: sample.labels["pid"] != ended["pid"])

    resident.assert_holds(profile.labelled(pid=ended["pid"]), ended["held"])
    resident.assert_killed_as_hog(victim, log, 160 * resident.MIB)


def test_a_cpu_offline_at_the_start_and_plugged_in_later(guest):
    without_it, plugged_in, plugged_in_again = guest.ledgers("hotplug")

    without_it.assert_each_within(MARGIN)
    plugged_in.assert_each_within(MARGIN)
    plugged_in_again.assert_each_within(MARGIN)


@pytest.mark.parametrize(
    ("scenario", "way_out"),
    [("btf", "CONFIG_DEBUG_INFO_BTF"), ("paranoid", "CAP_SYS_ADMIN"), ("lockdown", "lockdown=")],
)
def test_refusal_is_explained(guest, scenario, way_out):
    _, message = guest.output(scenario, status=1)

    assert len(re.findall(r"^brood: error: ", message, re.MULTILINE)) == 1, message
    assert scenario in message.lower()
    assert way_out in message
    assert len(message.splitlines()) <= 4, "the verifier's log is for --verbose"


def test_check_names_the_lockdown(guest):
    _, message = guest.output("lockdown-check", status=1)

    assert "this host can't be profiled: kernel lockdown" in message
