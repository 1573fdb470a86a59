"""Python, C and the kernel in true call order, on every interpreter."""

import pytest
from stacks import MOST, assert_chain, build_relay, native_host

from harness import interpreters
from harness.retake import statistical

RELAY = ["relay_call", "pass_on"]
BURN = ["relay_burn", "burn"]
ENDS_IN_PYTHON = ["ends_in_python", "spin_in_python", "spin"]
SCENES = ["in_c", "in_python", "tangled", "foreign_thread", "thread", "signal", "forked"]


@pytest.fixture(scope="module")
def recorded():
    """A function from an interpreter to its profile and its workloads' reports."""
    reports = {}
    with native_host() as host:
        environments = {p: build_relay(host, p) for p in interpreters.TYPICAL if p.path.exists()}
        recording = host.record()
        for python, env in environments.items():
            host.introduce(python)
            runs = [SCENES, *[["brief"]] * 3]
            reports[python] = [host.run(python, "mixed.py", *run, env=env).reports for run in runs]
        profile = recording.stop()

    def scene_of(python, name, runs=slice(1)):
        chosen = [r for run in reports[python][runs] for r in run if r["scene"] == name]
        assert chosen, f"the scene {name} reported nothing"
        pids = {report["pid"] for report in chosen}
        own = profile.where(lambda sample: sample.labels["pid"] in pids)
        return own, sum(report["seconds"] for report in chosen)

    return scene_of


def there_and_back(python):
    return ["outer", *RELAY, python.qualified("outer.<locals>.middle"), "inner", *RELAY]


def test_python_and_c_in_turn(recorded, python):
    ends_in_c = [*there_and_back(python), "ends_in_c", *BURN]
    chains = {
        "in_c": ["<module>", "main", "in_c", *ends_in_c],
        "in_python": ["in_python", *there_and_back(python), *ENDS_IN_PYTHON],
        "tangled": ["tangled", "key", "steps", *ends_in_c],
        "called_by_c": ["native_thread", "pass_on", "called_by_c", *ends_in_c],
    }
    true = found = 0
    for scene, chain in chains.items():
        profile, seconds = recorded(python, scene)
        true += seconds
        found += assert_chain(profile.under(scene), chain, seconds)

    print(f"{found / true:.1%} of the true time")
    with statistical:
        assert found >= 0.97 * true


@pytest.mark.parametrize("runs", [slice(1), slice(1, None)], ids=["fork", "exec"])
def test_processes_of_20_ms(recorded, runs):
    true = found = 0
    for python in interpreters.TYPICAL:
        profile, seconds = recorded(python.require(), "brief", runs)
        chain = ["brief", *there_and_back(python), "briefly", *BURN]
        true += seconds
        found += assert_chain(profile, chain, seconds)

    print(f"{found / true:.1%} of the true time")
    with statistical:
        assert found >= 0.97 * true


def test_a_native_thread(recorded, python):
    profile, seconds = recorded(python, "thread")
    thread = profile.under("native_thread").where(lambda sample: not sample.python)

    assert_chain(thread, ["native_thread", "burn"], seconds)
    assert {sample.frames[0].kind for sample in thread.under("burn").samples} == {"native"}


def test_a_signal_handler(recorded, python):
    profile, seconds = recorded(python, "signal")

    def is_right(sample):
        ours = [frame.name for frame in sample.frames if "/libc." not in frame.library]
        return " elsewhere relay_burn on_signal burn " in f" {' '.join(ours)} "

    with statistical:
        assert profile.where(is_right).seconds >= MOST * seconds, profile.under("on_signal")
