"""The package on Debian's own kernels, with systemd as PID 1. service.sh is what happens there."""

import json
import re
import subprocess
from functools import cached_property

import pytest

from harness import beds, pprof, vm
from harness.host import scratch_folder
from harness.ledger import Ledger
from harness.profile import Profile
from harness.retake import statistical

# An emulated CPU takes few samples, and takes them late.
MARGIN = 0.25
HOUR_NS = 3600 * 10**9

# Only ever spent on a machine that is busy with much else.
pytestmark = pytest.mark.timeout(900)


class Guest:
    def __init__(self, folder):
        self.folder = folder

    def json_lines(self, name):
        return [json.loads(line) for line in (self.folder / name).read_text().splitlines()]

    def properties(self, moment):
        lines = (self.folder / f"{moment}.properties").read_text().splitlines()
        return dict(line.split("=", 1) for line in lines)

    @cached_property
    def profiles(self):
        return sorted(map(pprof.read, self.folder.glob("brood/brood-*")), key=lambda p: p.start_ns)

    @cached_property
    def whole(self):
        return Profile([sample for profile in self.profiles for sample in profile.samples])


@pytest.fixture(scope="module", params=vm.SERVICE_KERNELS)
def guest(request):
    disk = beds.BEDS / "debian/disk"
    beds.require(disk.exists(), "a Debian disk")
    with scratch_folder() as folder:
        (folder / "brood").unlink()
        make = ["make", "--silent", "--old-file=build/brood", "deb", f"DEB_DIR={folder}"]
        subprocess.run(make, cwd=beds.TESTS.parent, check=True)
        script = (beds.TESTS / "vm/service.sh").read_text()
        vm.run(request.param, script, folder, "apparmor=0", disk=disk)
        yield Guest(folder)


def test_installing_starts_and_enables_it(guest):
    installed = guest.properties("installed")

    assert (installed["ActiveState"], installed["UnitFileState"]) == ("active", "enabled")
    assert (installed["Type"], installed["StatusText"]) == ("notify", "Sampling")
    assert installed["WatchdogUSec"] == "2min"
    assert installed["MemoryMax"] == str(1 << 30)


def test_one_process_lasts_through_it_all(guest):
    installed, running = (guest.properties(moment) for moment in ("installed", "running"))

    assert running["ActiveState"] == "active"
    assert running["MainPID"] == installed["MainPID"] != "0"


def test_purging_stops_it(guest):
    purged = guest.properties("purged")

    assert (purged["ActiveState"], purged["LoadState"]) == ("inactive", "not-found")


def test_systemd_rates_it_ok(guest):
    assert re.search(r"Overall .*: [\d.]+ (OK|SAFE)", (guest.folder / "security.txt").read_text())


def test_reloading_a_wrong_file_fails(guest):
    assert (guest.folder / "reload-failed").exists()


def test_a_units_functions_under_its_label(guest):
    unit = guest.whole.labelled(unit="ledger.service")

    Ledger(unit, guest.json_lines("unit.out")).assert_each_within(MARGIN)


def test_native_and_kernel_frames_have_names(guest):
    unit = guest.whole.labelled(unit="ledger.service")
    library, kernel = unit.under("in_a_library"), unit.under("in_the_kernel")

    with statistical:
        assert library.under("deflate").count > 0.7 * library.count, library
        assert kernel.under("__x64_sys_getrandom").count > 0.5 * kernel.count, kernel


def test_a_containers_functions_under_its_name(guest):
    """These samples also waited in memory, since the folder had been removed."""
    container = guest.whole.labelled(container="web-1")
    [pid] = container.under("busy").label_values("pid")
    [report] = guest.json_lines("container.out")

    Ledger(container, [report | {"pid": pid, "tid": pid}]).assert_each_within(MARGIN)


def test_the_sandbox_lets_it_read_an_engines_files(guest):
    """A container's name is among conmon's arguments too, but its pod's is only in a file."""
    assert guest.whole.labelled(container="web-1").label_values("pod") == {"shop-7"}


def test_profiles_follow_a_stepped_clock_and_keep_their_length(guest):
    """The container worked after a step back by two hours, the unit after one on by five."""
    [forward] = (p for p in guest.profiles if p.labelled(unit="ledger.service").count)
    back = next(p for p in guest.profiles if p.labelled(container="web-1").count)

    assert (forward.start_ns - back.start_ns) / HOUR_NS == pytest.approx(5, abs=0.1)
    assert all(0 < profile.duration_ns < HOUR_NS / 10 for profile in guest.profiles)


def test_the_journal_has_few_lines_with_their_priorities(guest):
    entries = sorted(
        guest.json_lines("journal.json"), key=lambda e: int(e["__MONOTONIC_TIMESTAMP"])
    )
    expected = """\
6 sampling every process at 19 Hz
6 sampling every process at 99 Hz
6 reloaded the settings
3 /etc/brood/brood.conf:5: there is no setting 'frequenzy'.*
4 cannot write to /var/lib/brood: No such file.*
6 /var/lib/brood can be written again.*
6 sampling every process at 99 Hz
6 reloaded the settings
4 .*lack of memory.*The largest line has .* MiB: hog .*
6 wrote /var/lib/brood/memory/oom-.*
"""
    lines = (f"{entry['PRIORITY']} {entry['MESSAGE']}\n" for entry in entries)

    # An emulated machine can be so slow that these are true.
    of_slowness = re.compile("fell behind|--max-overhead|cost has fallen")
    assert re.fullmatch(expected, "".join(line for line in lines if not of_slowness.search(line)))


def test_the_sandbox_lets_it_see_which_pages_another_user_still_has(guest):
    holder = pprof.read(guest.folder / "brood/memory/latest.pb.gz").labelled(unit="holder.service")

    assert holder.under("large_array").count == pytest.approx(96, abs=4)
    assert holder.under("given_back").count <= 2


def test_a_unit_that_is_killed_at_its_limit_leaves_a_profile(guest):
    [path] = guest.folder.glob("brood/memory/oom-*")
    victim = pprof.read(path)
    [pid] = victim.label_values("pid")

    assert re.fullmatch(rf"oom-\d{{8}}T\d{{6}}Z-{pid}\.pb\.gz", path.name)
    assert victim.labelled(unit="hog.service").under("hog").count > 64
    assert "\nbrood_oom_kills_total 1\n" in (guest.folder / "brood.prom").read_text()


def test_metrics_are_written_beside_the_state_folder(guest):
    assert "\nbrood_waiting_profiles 0\n" in (guest.folder / "brood.prom").read_text()
