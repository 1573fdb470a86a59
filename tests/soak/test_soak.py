"""The soak at its shortest, and its check of the kernel."""

import guest
import phases
import pytest

import soak
from harness import vm
from harness.host import scratch_folder
from harness.retake import statistical

PHASES = ["mutual", "throttle"]  # the others are left to `make soak`


@pytest.mark.timeout(1000)
def test_broods_that_sample_each_other_and_throttled_timers():
    with scratch_folder() as folder:
        verdict = soak.in_guest("6.12", phases.Plan(str(folder), 0.1, PHASES), show=True)

    assert not verdict.failed
    with statistical:
        assert not verdict.doubted


def test_a_kernels_warning_fails_a_script_that_ends_well():
    with scratch_folder() as folder:
        troubles = guest.run("6.1", "echo l >/proc/sysrq-trigger", folder)

    assert any("Call Trace" in line for line in troubles), troubles
    assert guest.BAD_END not in troubles


@pytest.mark.parametrize(("byte", "is_emulators"), [("66", True), ("cc", False)])
def test_only_a_breakpoint_that_is_gone_is_blamed_on_the_emulator(byte, is_emulators):
    oops = [
        "<4>[  115.725437] Oops: int3: 0000 [#1] PREEMPT SMP NOPTI",
        "<4>[  115.726338] RIP: 0010:kmem_cache_free+0x105/0x450",
        f"<4>[  115.726824] Code: 24 10 4c 0f 45 e8 {byte} <90> 4d 8b 45 38",
    ]

    assert vm.is_emulators_fault(oops) == is_emulators
    assert not vm.is_emulators_fault(oops[1:])
