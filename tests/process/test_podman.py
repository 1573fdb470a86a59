"""Podman, as root and rootless. A rootless container here has no cgroup of its own."""

import image
import pytest
from checks import assert_accounted, assert_all_time, release
from engines import Podman, isolated_host


@pytest.fixture(scope="module", params=["rootful", "rootless"])
def podman(request):
    with isolated_host() as host:
        yield Podman(host, rootless=request.param == "rootless")


def test_running_and_later_containers_and_an_exec(podman):
    early, other = podman.waiting("early"), podman.waiting("other")
    recording = podman.host.record("--containers", "early,late")
    visitor = podman.run("exec", "early", *image.PYTHON, "/app/busy.py", 0.25)
    late = podman.container("late", "busy.py", 0.25, options=["--rm"]).finish()
    release(early, other)
    profile = recording.stop()

    [warning] = recording.brood.messages("warning")
    assert warning.endswith("Running: early, other")
    assert profile.label_values("container") == {"early", "late"}
    assert_all_time(profile.labelled(container="early"), early, visitor)
    assert_all_time(profile.labelled(container="late"), late)
    assert not profile.label_values("process") & {"conmon", "podman"}
    assert_accounted(profile)
