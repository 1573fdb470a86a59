"""What goes wrong around a daemon. The stepped clock and CPU hotplug are in tests/vm."""

import fcntl
import os
import shutil
import signal
import time

import pytest
from daemons import Daemon, joined, profiles_in
from kernel_objects import HashMap, bpf_objects, bpftool, map_of

from harness.host import HZ
from harness.interpreters import DEBIAN
from harness.ledger import Ledger
from harness.process import eventually
from harness.retake import statistical


def work(host, seconds=0.3):
    return host.run(DEBIAN, "busy.py", seconds).reports


def test_sigkill_leaves_nothing_in_the_kernel(host):
    daemon = Daemon(host)
    held = {kind: bpf_objects(daemon, kind) for kind in ("prog", "map", "link")}
    assert all(held.values())

    daemon.process.signal(signal.SIGKILL).finish(-signal.SIGKILL)

    for kind, ids in held.items():
        eventually(lambda k=kind, ids=ids: not ids & {item["id"] for item in bpftool(k, "show")})


@pytest.mark.parametrize("call", ["flock", "fdatasync", "symlinkat"])
def test_sigkill_in_the_middle_of_storing(host, call):
    """It is killed with a file that is empty, with one that is written, and before the link."""
    folder = host.folder / "profiles"
    daemon = [host.brood, "daemon", "--output-dir", folder, "-d", "1ms"]
    library = host.compile("fatal_call.c", "fatal.so", "-shared", "-fPIC")
    host.run(*daemon)
    before = {path: path.read_bytes() for path in folder.glob("brood-*")}

    host.run(*daemon, env={"LD_PRELOAD": str(library), "FATAL": call}, status=-signal.SIGKILL)

    assert len(profiles_in(folder)) == (2 if call == "symlinkat" else 1)
    assert len(list(folder.glob(".brood-tmp-*"))) == (0 if call == "symlinkat" else 1)
    host.run(*daemon)
    assert len(profiles_in(folder)) == (3 if call == "symlinkat" else 2)
    assert not list(folder.glob(".*"))
    assert {path: path.read_bytes() for path in before} == before


def test_a_file_that_is_still_being_written_is_no_leftover(host):
    path = host.folder / ".brood-tmp-of-a-recording"

    with path.open("w") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        host.run(host.brood, "daemon", "--output-dir", ".", "-d", "1ms")

    assert path.exists()


def suffer_outage(host, daemon, begin, end):
    host.introduce(DEBIAN)
    begin()
    reports = work(host)
    waiting = daemon.metrics()["waiting_profiles"]
    eventually(lambda: daemon.metrics()["waiting_profiles"] >= waiting + 2)
    end()
    daemon.wait_for_message("can be written again")
    daemon.stop()
    return reports


def test_a_full_folder(host):
    (host.folder / "small").mkdir()
    host.run("mount", "-t", "tmpfs", "-o", "size=1M", "tmpfs", "small")
    daemon = Daemon(host, frequency=HZ, output_dir="small")

    reports = suffer_outage(
        host,
        daemon,
        begin=lambda: host.run("cp", "/dev/zero", "small/filler", status=1),
        end=lambda: host.run("rm", "small/filler"),
    )

    host.run("cp", "-a", "small", daemon.folder)
    [warning] = daemon.process.messages("warning")
    assert "No space left" in warning
    Ledger(joined(profiles_in(daemon.folder)), reports).assert_each_within(0.05)


def test_it_starts_on_a_full_disk_and_makes_room(host):
    (host.folder / "small").mkdir()
    host.run("mount", "-t", "tmpfs", "-o", "size=1M", "tmpfs", "small")
    host.run("cp", "/dev/zero", "small/brood-20010101T000000Z.pb.gz", status=1)

    host.run(host.brood, "daemon", "--output-dir", "small", "-d", "1ms")

    host.run("gzip", "--test", "--force", "small/latest.pb.gz")


def test_a_folder_that_vanishes_and_returns(host):
    daemon = Daemon(host, frequency=HZ)
    away = host.folder / "away"

    reports = suffer_outage(host, daemon, lambda: daemon.folder.rename(away), daemon.folder.mkdir)

    [warning] = daemon.process.messages("warning")
    assert "No such file" in warning
    Ledger(joined(profiles_in(daemon.folder)), reports).assert_each_within(0.05)


def test_a_vanished_folder_is_made_again_rather_than_lose_profiles(host):
    daemon = Daemon(host, frequency=HZ, interval="1h")
    host.introduce(DEBIAN)
    shutil.rmtree(daemon.folder)
    reports = work(host)

    Ledger(joined(daemon.stop()), reports).assert_each_within(0.05)


def test_profiles_that_are_lost_at_the_end_make_it_fail(host):
    daemon = Daemon(host, interval="1h")
    shutil.rmtree(daemon.folder)
    daemon.folder.touch()

    daemon.stop(status=1)

    assert " lost, since " in daemon.process.messages("error")[0]


def test_a_second_daemon_is_refused_but_record_works(host):
    daemon = Daemon(host, frequency=HZ)
    (host.folder / "alias").symlink_to(daemon.folder)

    second = host.run(host.brood, "daemon", "--output-dir", "alias", status=1)
    recording = host.record()
    host.introduce(DEBIAN)
    reports = work(host)

    assert "another daemon is using it" in second.stderr
    Ledger(recording.stop(), reports).assert_each_within(0.05)
    Ledger(joined(daemon.stop()), reports).assert_each_within(0.05)


def ring_scale(daemon):
    """The ring buffer grows with the number of CPUs. This is 1 for two."""
    return map_of(daemon, "ring")["max_entries"] / 2**26


def test_a_short_stop_costs_native_frames_and_no_time(host):
    daemon = Daemon(host, frequency=HZ)
    host.introduce(DEBIAN)

    daemon.process.signal(signal.SIGSTOP)
    unseen = host.run(DEBIAN, "tall_stack.py", 0.5 * ring_scale(daemon)).reports
    daemon.process.signal(signal.SIGCONT)
    daemon.wait_for_message("native stacks left out because brood fell behind")
    profile = joined(daemon.stop())

    assert profile.losses["native_shed"] > 0
    assert profile.losses["ring_full"] == 0
    Ledger(profile, unseen).assert_each_within(0.05)


def test_stopped_for_ten_seconds_until_the_ring_buffer_overflows(host):
    daemon = Daemon(host, frequency=HZ)
    host.introduce(DEBIAN)

    daemon.process.signal(signal.SIGSTOP)
    resume_at = time.monotonic() + 10
    unseen = host.run(DEBIAN, "tall_stack.py", 2.5 * ring_scale(daemon)).reports
    time.sleep(max(0, resume_at - time.monotonic()))
    daemon.process.signal(signal.SIGCONT)
    daemon.wait_for_message("fell behind")
    later = work(host)
    profile = joined(daemon.stop())

    dropped = profile.losses["ring_full"]
    during = Ledger(profile, unseen)
    during.assert_no_wrong_stack()
    assert daemon.metrics()['losses_total{reason="ring_full"}'] == dropped > HZ / 2
    with statistical:
        assert during.profile.seconds + dropped / HZ == pytest.approx(during.true.total(), rel=0.1)
    Ledger(profile, later).assert_each_within(0.05)


def test_an_overflowing_process_table(host):
    daemon = Daemon(host, frequency=HZ, interval="1h")
    table = HashMap(daemon, "processes")

    table.fill()
    [unseen] = work(host, 0.05)
    table.empty()
    host.introduce(DEBIAN)
    later = work(host)
    [profile] = daemon.stop()

    assert profile.losses["process_table_full"] > 0
    assert profile.labelled(pid=unseen["pid"]).count == 0
    Ledger(profile, later).assert_each_within(0.05)


def test_planted_links_are_not_followed(host):
    folder, victim = host.folder / "profiles", host.folder / "victim"
    folder.mkdir()
    victim.write_text("precious")
    moments = (time.gmtime(time.time() + ahead) for ahead in range(-1, 130))
    stems = [time.strftime("brood-%Y%m%dT%H%M%SZ", moment) for moment in moments]
    for stem in stems:
        (folder / f"{stem}.pb.gz").symlink_to(host.folder / "created")
        (folder / f"{stem}-1.folded").symlink_to(victim)
    for name in ("latest.pb.gz", ".brood-tmp-0", "brood.prom"):
        (folder / name).symlink_to(victim)

    options = ["--formats", "folded", "--metrics-file", folder / "brood.prom", "--max-size", "1K"]
    host.run(host.brood, "daemon", "--output-dir", folder, "-d", "1ms", *options)

    assert victim.read_text() == "precious"
    assert not (host.folder / "created").exists()
    assert os.readlink(folder / "latest.pb.gz").endswith("Z-2.pb.gz")
