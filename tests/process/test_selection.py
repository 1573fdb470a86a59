"""--pids, --children and -- COMMAND choose exactly the processes that they say."""

import pytest

from harness.interpreters import DEBIAN
from harness.ledger import Ledger

UNUSED_PID = 30000


def waiting(host, *then):
    return host.start(DEBIAN, "waiting.py", 0.25, *then).wait_for_line("ready")


def test_one_of_two_applications(host):
    chosen, other = waiting(host), waiting(host)
    recording = host.record("--pids", chosen.pid)
    other.tell()
    chosen.tell().finish()
    profile = recording.finish()  # it ends by itself, with the last process named

    assert profile.label_values("pid") == {chosen.pid}
    Ledger(profile, chosen.reports).assert_each_within(0.05)
    assert not recording.brood.messages("hint")


def test_lists_and_repeats_add_up(host):
    a, b, c, other = (waiting(host) for _ in range(4))
    recording = host.record("--pids", f"{a.pid},{b.pid}", "-p", c.pid)
    for process in other, a, b, c:
        process.tell().finish()
    profile = recording.finish()

    assert profile.label_values("pid") == {a.pid, b.pid, c.pid}
    Ledger(profile, a.reports + b.reports + c.reports).assert_each_within(0.05)


def test_a_pid_stays_selected_across_exec_with_all_its_threads(host):
    workload = waiting(host, DEBIAN.path, "same_function.py")
    recording = host.record("--pids", workload.pid)
    workload.tell().finish()
    ledger = Ledger(recording.finish(), workload.reports)

    assert len(ledger.profile.label_values("tid")) == 4
    ledger.assert_each_within(0.05)


def test_a_reused_pid_is_not_selected(host):
    first, keeper = waiting(host), waiting(host)
    recording = host.record("--pids", f"{first.pid},{keeper.pid}")
    first.tell().finish()
    host.start_with_pid(first.pid, DEBIAN, "busy.py", 0.2).finish()
    keeper.tell().finish()

    assert recording.finish().label_values("process") == {"waiting.py"}


def test_a_pid_that_is_not_running_gives_a_warning(host):
    workload = waiting(host)
    recording = host.record("--pids", f"{UNUSED_PID},{workload.pid}")
    workload.tell().finish()

    assert recording.finish().label_values("pid") == {workload.pid}
    [warning] = recording.brood.messages("warning")
    assert str(UNUSED_PID) in warning


def test_children_are_left_out_with_a_hint(host):
    family = host.start(DEBIAN, "family.py").wait_for_line("ready")
    recording = host.record("--pids", family.pid)
    family.tell().finish()

    assert recording.finish().label_values("pid") == {family.pid}
    assert any("--children" in hint for hint in recording.brood.messages("hint"))


def test_children_present_future_and_reparented(host):
    family = host.start(DEBIAN, "family.py").wait_for_line("ready")
    recording = host.record("--pids", family.pid, "--children")
    stranger = host.run(DEBIAN, "busy.py", 0.1)
    family.tell().finish()
    profile = recording.finish()

    assert len({report["pid"] for report in family.reports}) == 5
    assert stranger.pid not in profile.label_values("pid")
    Ledger(profile, family.reports).assert_each_within(0.05)


def test_a_command_with_all_its_descendants_and_nothing_else(host):
    recording = host.record("--", DEBIAN, "family.py")
    stranger = host.run(DEBIAN, "busy.py", 0.1)
    profile = recording.finish()

    assert len(recording.brood.reports) == 5
    assert not profile.label_values("pid") & {stranger.pid, recording.brood.pid}
    Ledger(profile, recording.brood.reports).assert_each_within(0.05)


@pytest.mark.parametrize("method", ["fork", "exec"])
def test_a_command_has_its_frames_from_the_start(host, method):
    recording = host.record("--", DEBIAN, "short_lived.py", method)
    profile = recording.finish()

    Ledger(profile, recording.brood.reports).assert_share_found(0.97)


def test_a_command_and_pids_add_up(host):
    other = waiting(host)
    recording = host.record("--pids", other.pid, "--", DEBIAN, "waiting.py", 0.25)
    other.tell().finish()
    profile = recording.finish()

    Ledger(profile, other.reports + recording.brood.reports).assert_each_within(0.05)


def test_gprofilers_flags_are_accepted(host):
    recording = host.record("--profile-spawned-processes", "--python_only")
    workload = host.run(DEBIAN, "settled.py")
    profile = recording.stop()

    Ledger(profile, workload.reports).assert_each_within(0.05)
    assert not any(frame.kind == "native" for s in profile.samples for frame in s.frames)
