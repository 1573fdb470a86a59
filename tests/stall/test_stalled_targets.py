"""Whatever a target keeps on a file system that doesn't answer, the daemon goes on."""

import os
import shutil
import signal

import pytest
from daemons import Daemon, joined, profiles_in
from mounts import WORK, WORKLOADS, Mounts, helpers_of, prepare, set_off, terminate

from harness import pprof
from harness.interpreters import DEBIAN
from harness.process import eventually
from harness.resident import record_memory, size_of

CONTAINER_ID = "5ca1ab1e" * 8


@pytest.fixture
def mounts(host):
    return Mounts(host, "mount", ".debug")


def start_daemon(host, **settings):
    return Daemon(host, frequency=199, **settings)


def wait_for(daemon, process, name):
    """The first profile in which the process has a frame of this name."""

    def find():
        profiles = profiles_in(daemon.folder)
        return [each for each in profiles if each.labelled(pid=process.pid).under(name).count]

    return eventually(find)[0]


def assert_goes_on(host, daemon):
    """A newcomer gets all its frames, from a file that brood has yet to read."""
    library = shutil.copy(host.folder / "files/lib.so", host.folder / "newcomer.so")
    newcomer = set_off(prepare(host, f"library={library}"))
    assert wait_for(daemon, newcomer, "crunch").labelled(pid=newcomer.pid).under(WORK).count
    newcomer.finish()


def end(daemon):
    terminate(daemon.process)
    return joined(profiles_in(daemon.folder))


def stall_warnings(daemon):
    return [line for line in daemon.process.messages("warning") if "does not answer" in line]


def test_a_library_that_stalled_before_the_start_and_answers_again(host, mounts):
    victim = set_off(prepare(host, "library=mount/lib.so"))
    mounts.stall()
    daemon = start_daemon(host)
    assert_goes_on(host, daemon)

    stalled = wait_for(daemon, victim, WORK)
    own = stalled.labelled(pid=victim.pid)
    assert not own.under("crunch").count
    assert stalled.losses["stalled"]
    assert not stalled.losses["native_file"]
    assert daemon.metrics()['losses_total{reason="stalled"}']

    mounts.answer()
    assert wait_for(daemon, victim, "crunch").labelled(pid=victim.pid).under(WORK).count
    daemon.wait_for_profiles(2)
    terminate(daemon.process)
    last = profiles_in(daemon.folder)[-1].losses
    assert not last["stalled"]
    assert not last["symbols_stalled"]


@pytest.mark.parametrize("what", ["", "reads"], ids=["all", "reads"])
def test_a_library_that_stalls_once_it_is_open(host, mounts, what):
    victim = prepare(host, "library=mount/lib.so")
    daemon = start_daemon(host)
    mounts.stall(what)
    set_off(victim)
    mounts.wait_for_request()
    assert_goes_on(host, daemon)
    wait_for(daemon, victim, WORK)
    losses = end(daemon).losses

    assert losses["stalled"] + losses["symbols_stalled"]
    assert not losses["symbols"]


def test_what_is_left_waiting_holds_nothing_of_broods(host, mounts):
    victim = set_off(prepare(host, "library=mount/lib.so"))
    daemon = start_daemon(host)
    wait_for(daemon, victim, "crunch")
    mounts.stall()
    mounts.wait_for_request()
    daemon.wait_for_profiles(1)
    helpers = helpers_of(daemon.process)
    own = [os.readlink(fd) for fd in os.scandir(f"/proc/{daemon.process.popen.pid}/fd")]
    terminate(daemon.process)

    assert not [path for path in own if path.endswith(".so")]
    assert {name.partition("-")[0] for name in helpers.values()} == {"brood"}
    stuck = [folder for folder in helpers if list(folder.glob("fd/*"))]
    held = [os.readlink(fd) for fd in (stuck[0] / "fd").iterdir()]
    assert f"{host.folder}/mount/lib.so" in held
    assert not [path for path in held if path.startswith(("anon_inode:", "pipe:"))]
    assert "anon_inode:" not in (stuck[0] / "maps").read_text()
    end(start_daemon(host))  # which needs the folder's lock


def test_what_is_left_waiting_keeps_no_other_file_system_busy(host, mounts):
    host.run("sh", "-ec", "mkdir sound; mount -t tmpfs none sound; cp files/lib.so sound")
    bystander = set_off(prepare(host, "library=sound/lib.so"))
    set_off(prepare(host, "library=mount/lib.so"))
    mounts.stall()
    daemon = start_daemon(host)
    wait_for(daemon, bystander, "crunch")
    mounts.wait_for_request()
    end(daemon)
    bystander.finish()

    host.run("umount", "sound")


def test_a_containers_library_at_a_path_that_is_stalled_on_the_host(host, mounts):
    bystander = prepare(host, "cover=mount", "library=mount/lib.so")
    mounts.stall()
    daemon = start_daemon(host)
    set_off(bystander)
    wait_for(daemon, bystander, WORK)
    profile = end(daemon)

    assert profile.labelled(pid=bystander.pid).under("crunch").count
    assert not profile.losses["symbols_stalled"]


def test_the_log_names_a_stall_once_and_as_text(host):
    mounts = Mounts(host, "a\033[2J%n")
    victim = set_off(prepare(host, "library=a\033[2J%n/lib.so"))
    mounts.stall()
    daemon = start_daemon(host)
    wait_for(daemon, victim, WORK)
    daemon.wait_for_profiles(2)
    end(daemon)

    [warning] = stall_warnings(daemon)
    assert f"{host.folder}/a\ufffd[2J%n/lib.so does not answer" in warning


def test_the_interpreter(host, mounts):
    shutil.copy(DEBIAN, mounts.files / "python3")
    host.run("cksum", "mount/python3")  # so that it will find all its pages in the cache
    victim = set_off(prepare(host, python="mount/python3"))
    mounts.stall()
    daemon = start_daemon(host)
    assert_goes_on(host, daemon)

    assert wait_for(daemon, victim, WORK).losses["stalled"]
    end(daemon)


def test_the_root_and_working_folder(host, mounts):
    victim = set_off(prepare(host, "library=files/lib.so", "root=mount"))
    mounts.stall()
    daemon = start_daemon(host)
    mounts.wait_for_request()
    assert_goes_on(host, daemon)

    assert wait_for(daemon, victim, "crunch").losses["symbols_stalled"]
    end(daemon)


@pytest.mark.parametrize("what", ["", "reads"], ids=["all", "reads"])
def test_a_debug_file(host, mounts, what):
    host.run("objcopy", "--only-keep-debug", "files/lib.so", "files/lib.debug")
    host.run("objcopy", "-g", "--add-gnu-debuglink=files/lib.debug", "files/lib.so", "lib.so")
    victim = set_off(prepare(host, "library=./lib.so"))
    mounts.stall(what)
    daemon = start_daemon(host)

    def lines(profile):
        samples = profile.labelled(pid=victim.pid).samples
        return {f.line for sample in samples for f in sample.frames if f.name == "crunch"}

    stalled = wait_for(daemon, victim, "crunch")
    assert lines(stalled) == {0}
    assert stalled.losses["symbols_stalled"]
    mounts.answer()
    eventually(lambda: any(lines(profiles_in(daemon.folder)[-1])))
    end(daemon)


def test_a_perf_map(host, mounts):
    victim = set_off(prepare(host, "generated", "tmp=mount"))
    mounts.stall()
    daemon = start_daemon(host)
    assert_goes_on(host, daemon)
    assert wait_for(daemon, victim, WORK).losses["symbols_stalled"]

    mounts.answer()
    wait_for(daemon, victim, "count_down")
    mounts.stall()
    daemon.wait_for_profiles(2)
    end(daemon)


def test_a_containers_metadata(host, mounts):
    conmon = host.folder / "conmon"
    conmon.write_text(
        f"#!/bin/sh\nunshare --pid --fork {os.fspath(DEBIAN)} {WORKLOADS}/victim.py\n"
    )
    conmon.chmod(0o755)
    bundle = host.folder / "mount" / CONTAINER_ID / "userdata"
    mounts.stall()
    daemon = start_daemon(host)
    options = ["-c", CONTAINER_ID, "-b", bundle, "-n", "web"]
    set_off(host.start(conmon, *options, env={"PYTHONPATH": host.folder}).wait_for_line("ready"))
    mounts.wait_for_request()
    assert_goes_on(host, daemon)

    assert end(daemon).labelled(container="web").under(WORK).count


@pytest.mark.parametrize("settings", [{}, {"mode": "wall", "tasks": "yes"}], ids=["cpu", "tasks"])
def test_a_python_object_in_a_page_that_never_comes(host, mounts, settings):
    victim = prepare(host, "thread_name=mount/page")
    mounts.stall()
    daemon = start_daemon(host, **settings)
    set_off(victim)
    mounts.wait_for_request()
    wait_for(daemon, victim, WORK)

    assert end(daemon).losses["thread_name"]
    assert f"the memory of process {victim.pid} does not answer" in daemon.process.stderr


def test_many_mounts_at_once(host):
    folders = [f"mount-{number}" for number in range(40)]
    mounts = Mounts(host, *folders)
    victim = set_off(prepare(host, *(f"library={folder}/lib.so" for folder in folders)))
    mounts.stall()
    daemon = start_daemon(host)
    assert_goes_on(host, daemon)

    assert wait_for(daemon, victim, WORK).losses["stalled"]
    assert len(folders) <= len(helpers_of(daemon.process)) < len(folders) + 10
    end(daemon)
    assert len(stall_warnings(daemon)) == 10
    assert "further stalls" in stall_warnings(daemon)[-1]


def test_many_processes_whose_mmap_lock_is_held(host, mounts):
    victims = [prepare(host, "mmap_lock=mount/page", "idle") for _ in range(12)]
    mounts.stall()
    for victim in victims:
        victim.tell()
    for victim in victims:
        victim.wait_for_line("working")
    daemon = start_daemon(host)
    assert_goes_on(host, daemon)

    assert len(helpers_of(daemon.process)) > len(victims)
    end(daemon)


def test_pages_that_cannot_be_checked_for_a_held_mmap_lock(host, mounts):
    """brood is stopped meanwhile, so that its first check finds the lock held."""
    recording = record_memory(host)
    host.introduce(DEBIAN)
    recording.brood.signal(signal.SIGSTOP)
    victim = prepare(host, "mmap_lock=mount/page", "idle")
    mounts.stall()
    victim.tell().wait_for_line("working")
    recording.brood.signal(signal.SIGCONT)
    terminate(recording.brood)
    profile = pprof.read(recording.output)

    assert profile.losses["memory_unchecked"] == 1
    assert size_of(profile.labelled(pid=victim.pid, memory="pooled")) > 0
