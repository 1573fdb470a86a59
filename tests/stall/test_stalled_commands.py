"""Each command does its work and ends, beside a process whose library doesn't answer."""

import os
import shutil
import signal
from pathlib import Path

import pytest
from daemons import Daemon, joined
from mounts import WORK, Mounts, helpers_of, prepare, set_off
from terminal import Terminal

from harness import interpreters, pprof

FILE_OF_INTERPRETER = """
import os
files = [line.split()[-1] for line in open("/proc/self/maps") if "/libpython" in line]
print(files[0] if files else os.readlink("/proc/self/exe"))
"""
WAITING = "import truth\ndef wait_as_victim(): truth.pause()\nwait_as_victim()"


@pytest.fixture
def mounts(host):
    return Mounts(host, "mount")


@pytest.fixture
def victim(host, mounts):
    victim = set_off(prepare(host, "library=mount/lib.so"))
    mounts.stall()
    return victim


def test_record(host, victim):
    brood = host.run(host.brood, "record", "-d", "1s", "-o", "out.pb.gz")

    assert pprof.read(host.folder / "out.pb.gz").labelled(pid=victim.pid).under(WORK).count
    assert "did not answer" in brood.stderr


def test_record_of_a_library_that_stalls_just_before_the_end(host, mounts):
    victim = set_off(prepare(host, "library=mount/lib.so"))
    recording = host.record(hz=499)
    host.run("sleep", 1.5)
    mounts.stall()
    profile = recording.stop()

    assert profile.labelled(pid=victim.pid).under(WORK).count
    assert profile.losses["symbols_stalled"] == 1


def test_dump(host, victim):
    dump = host.run(host.brood, "dump", "-p", victim.pid)

    assert "<module>" in dump.stdout
    assert "victim.py" in dump.stdout
    assert "does not answer" in dump.stderr


@interpreters.only("debian", "musl", "2.7", "3.14")
def test_dump_of_an_interpreter_whose_file_never_answered(host, mounts, python):
    path = Path(host.run(python, "-c", FILE_OF_INTERPRETER).stdout.strip())
    shutil.copy(path, mounts.files)
    host.run("mount", "--bind", f"mount/{path.name}", path)  # in the host's own namespace
    host.run("cksum", path)  # as read-ahead would, which this file system has none of
    victim = host.start(python, "-c", WAITING).wait_for_line("ready")
    mounts.stall()
    dump = host.run(host.brood, "dump", "-p", victim.pid)

    assert "wait_as_victim" in dump.stdout
    assert "does not answer" in dump.stderr


def test_check(host, victim):
    lines = host.run(host.brood, "check").stdout.splitlines()

    [row] = [line.split() for line in lines if "victim.py" in line]
    assert (row[0], row[-1]) == (str(victim.pid), "ok")
    assert lines[-1] == "1 process has files or memory that did not answer."


def test_top(host, victim):
    terminal = Terminal(host).type(f"./brood top -p {victim.pid} --python-only; echo status=$?")
    terminal.wait_for(WORK)
    terminal.press("q").wait_for("status=0")


def test_dump_and_check_beside_memory_behind_userfaultfd(host):
    victim = host.start(interpreters.DEBIAN, "stuck_name.py").wait_for_line("ready")
    dump = host.run(host.brood, "dump", "-p", victim.pid, "--verbose")

    assert "Python name could not be read in time" in dump.stderr
    assert "pause" in dump.stdout
    assert "stuck_name.py" in host.run(host.brood, "check").stdout


def test_heap_beside_an_object_in_a_page_that_never_comes(host, mounts):
    victim, other = prepare(host, "thread_name=mount/page"), prepare(host)
    mounts.stall()
    heap = host.run(host.brood, "heap", victim.pid, other.pid)

    [warning] = heap.messages("warning")
    assert f"process {victim.pid} " in warning
    assert warning.endswith("its memory does not answer")
    assert heap.stdout.startswith(f"Process {other.pid}, victim.py: ")


def kill_helpers(daemon, wanted):
    folders = [folder for folder, name in helpers_of(daemon.process).items() if name == wanted]
    assert folders
    for folder in folders:
        os.kill(int(folder.name), signal.SIGKILL)


def test_a_helper_that_is_killed_is_replaced(host):
    host.compile("libcrunch.c", "lib.so", "-shared", "-fPIC")
    daemon = Daemon(host, frequency=199)
    kill_helpers(daemon, "brood-files")
    set_off(prepare(host, "library=./lib.so"))
    daemon.wait_for_profiles(2)

    assert joined(daemon.stop()).under("crunch").count


def test_without_its_spawner_the_daemon_ends_so_as_to_be_restarted(host):
    host.compile("libcrunch.c", "lib.so", "-shared", "-fPIC")
    daemon = Daemon(host, frequency=199)
    kill_helpers(daemon, "brood-spawner")
    set_off(prepare(host, "library=./lib.so"))
    daemon.process.finish(1)

    [error] = daemon.process.messages("error")
    assert "brood-spawner was killed" in error
