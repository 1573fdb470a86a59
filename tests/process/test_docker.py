"""Docker, with its data in an unusual place."""

import signal

import image
import pytest
from checks import assert_accounted, assert_all_time, release
from engines import Docker, isolated_host

from harness.interpreters import DEBIAN
from harness.resident import MIB, TO_THE_LIMIT, assert_killed_as_hog, record_memory
from harness.retake import statistical


@pytest.fixture(scope="module")
def docker():
    with isolated_host() as host:
        yield Docker(host)


def test_by_name_id_and_pattern(docker):
    db, cache, web, other = map(docker.waiting, ["db", "cache", "web-12", "web-12-old"])
    id = docker.run("inspect", "--format={{.Id}}", "cache").stdout[:12]
    recording = docker.host.record("--containers", "db,web-[0-9]{1,3}", "--containers", id)
    stranger = docker.host.start(DEBIAN, "busy.py", 0.5)
    release(db, cache, web, other, stranger)
    profile = recording.stop()

    assert profile.label_values("container") == {"db", "cache", "web-12"}
    for name, workload in {"db": db, "cache": cache, "web-12": web}.items():
        assert_all_time(profile.labelled(container=name), workload)
    assert_accounted(profile)
    assert not recording.brood.messages("warning")


def test_a_later_start_a_restart_and_an_exec(docker):
    bystander = docker.waiting("bystander")
    recording = docker.host.record("--containers", "late")
    first = docker.waiting("late")
    visitor = docker.run("exec", "late", *image.PYTHON, "/app/busy.py", 0.25)
    release(first, bystander)
    again = docker.start("start", "--interactive", "late").wait_for_line("ready")
    release(again)
    docker.container("later-still", "busy.py", 0.25).finish()
    profile = recording.stop()

    [warning] = recording.brood.messages("warning")
    assert "'late'" in warning
    assert warning.endswith("Running: bystander")
    assert profile.label_values("container") == {"late"}
    assert_all_time(profile, first, visitor, again)
    assert_accounted(profile)


def test_an_interpreter_and_a_library_that_only_the_image_has(docker):
    docker.host.run("test", "!", "-e", "/opt/app")
    recording = docker.host.record(hz=999)
    workload = docker.container("native", "calling_library.py", image.LIBRARY, options=["--rm"])
    release(workload.wait_for_line("ready"))
    profile = recording.stop().under("crunch_in_library")

    assert profile.label_values("container") == {"native"}
    assert_all_time(profile, workload, margin=0.1)
    in_library = profile.where(lambda s: any(f.library == image.LIBRARY for f in s.frames))
    with statistical:
        assert in_library.under("crunch").seconds > 0.8 * profile.seconds, profile


def test_a_second_container_of_an_image_needs_nothing_from_the_daemon(docker):
    """brood is stopped for the whole life of the second, and of one that isn't selected."""
    recording = docker.host.record("--containers", "first|second")
    release(docker.waiting("first"))
    recording.brood.signal(signal.SIGSTOP)
    second = docker.container("second", "busy.py", 0.25).finish()
    docker.container("third", "busy.py", 0.5).finish()
    recording.brood.signal(signal.SIGCONT)
    profile = recording.stop()

    assert profile.label_values("container") == {"first", "second"}
    assert_all_time(profile.labelled(container="second"), second)
    assert_accounted(profile)


def test_short_lived_containers_are_labelled_without_a_selection(docker):
    recording = docker.host.record()
    docker.host.introduce(DEBIAN)
    docker.container("warm-up", "busy.py", 0.5).finish()  # brood reads the engine's programs
    names = ["job-1", "job-2", "job-3"]
    jobs = [docker.container(name, "busy.py", 0.02, options=["--rm"]).finish() for name in names]
    docker.host.run(DEBIAN, "waiting.py", 0.05)
    profile = recording.stop()

    brief = profile.under("busy").where(lambda sample: sample.labels.get("container") != "warm-up")
    with statistical:  # on a crowded machine, the engine can remove a name before brood looks
        assert brief.label_values("container") == set(names)
    assert_all_time(brief, *jobs, margin=0.15)
    assert profile.under("after_waiting").label_values("container") == {None}
    assert profile.labelled(process="dockerd").label_values("container") == {None}
    assert profile.losses["container_name"] == 0


def test_a_container_that_is_killed_at_its_memory_limit(docker):
    limit = 256 * MIB
    options = ["--rm", f"--memory={limit}", f"--memory-swap={limit}"]
    recording = record_memory(docker.host, "--containers", "greedy")
    docker.container("greedy", "holding.py", *TO_THE_LIMIT, options=options).finish(status=137)
    profile = recording.stop()

    assert profile.label_values("container") == {"greedy"}
    assert_killed_as_hog(profile.labelled(process="holding.py"), recording.brood.stderr, limit)
