"""Unusual targets and callers."""

import signal

from harness import interpreters, pprof
from harness.interpreters import DEBIAN
from harness.retake import statistical

TRACER = """
import ctypes, os, sys, time
assert ctypes.CDLL(None).ptrace(0x4206, int(sys.argv[1]), 0, 0) == 0  # PTRACE_SEIZE
print("ready", flush=True)
while open(f"/proc/{sys.argv[1]}/stat").read().split()[2] != "Z":
    time.sleep(0.01)
time.sleep(0.5)
"""


@interpreters.only("2.7", "3.8")
def test_a_thread_keeps_its_frames_while_it_starts_another(host, python):
    profile = host.record("--", python, "thread_starter.py").finish()

    cloning = profile.under("kernel_clone")
    with statistical:
        assert cloning.under("serve").count > 0.9 * cloning.count > 0


@interpreters.only("3.13", "3.14t", "3.15")
def test_a_child_that_was_forked_under_a_constructor(host, python):
    host.ledger(python, "forked_in_init.py").assert_each_within(0.05)


def test_a_stuck_jit_list_does_not_hang_it(host):
    program = host.compile("stuck_jit_list.c", "stuck_jit_list", "-rdynamic")
    recording = host.record(hz=99)
    stuck = host.start(program).wait_for_line("ready")

    recording.stop()

    assert stuck.status is None


def test_two_recordings_in_one_second_keep_their_own_files(host):
    runs = [host.start(host.brood, "record", "--", "cat") for _ in range(3)]
    for run in runs:
        run.wait_for_sampling()
    for run in runs:
        run.finish()

    assert (
        len([*host.folder.glob("brood-*.pb.gz")]) == len([*host.folder.glob("brood-*.html")]) == 3
    )


def test_a_command_that_a_debugger_holds(host):
    recording = host.record("--", "sh", "-c", "echo $$; echo ready; read line; exit 7")
    command = recording.brood.wait_for_line("ready").stdout.split()[0]
    host.start(DEBIAN, "-c", TRACER, command).wait_for_line("ready")

    recording.finish(status=7)


def test_nohup(host):
    brood = host.start("nohup", host.brood, "record", "-o", "p.pb.gz").wait_for_sampling()
    brood.signal(signal.SIGHUP)
    host.run(DEBIAN, "busy.py", 0.3)
    brood.signal(signal.SIGTERM).finish()

    with statistical:
        assert pprof.read(host.folder / "p.pb.gz").under("busy").seconds > 0.2
