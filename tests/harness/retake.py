"""A second try for assertions that are marked as statistical, and the run's closing line.

A hypervisor that holds up a CPU spoils a measurement now and then, and a run makes thousands. So
if only a few tests failed, and each of them in a `with statistical:` block, the run exits with
MAY_RETAKE. `--retake` then runs just those, on new recordings, and its verdict is final.
"""

from collections import Counter

import pytest

MAY_RETAKE = 75
MOST_RETAKES = 30  # one recording can be shared by a test of each interpreter
KEY = "brood/first-run"
MARK = "This assertion is statistical."


class Statistical:
    """Marks the `assert` statements in its block as ones that sampling noise can break.

    What fails in a function that the block calls stays unmarked, so that a crash or a wrong stack
    is never taken for noise.
    """

    def __enter__(self):
        pass

    def __exit__(self, kind, error, traceback):
        if kind is AssertionError and traceback.tb_next is None:
            error.add_note(MARK)


statistical = Statistical()


def pytest_addoption(parser):
    parser.addoption("--retake", action="store_true", help="run what failed in the last run")


def pytest_collection_modifyitems(config, items):
    if config.getoption("retake"):
        failed = config.cache.get(KEY, {})["failed"]
        items[:] = [item for item in items if item.nodeid in failed]


def outcomes(config):
    stats = config.pluginmanager.get_plugin("terminalreporter").stats
    failures = [*stats.get("failed", ()), *stats.get("error", ())]
    failed = {report.nodeid for report in failures}
    passed = {report.nodeid for report in stats.get("passed", ())} - failed
    return failures, Counter(passed=len(passed), skipped=len(stats.get("skipped", ())))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(call):
    report = yield
    report.statistical = bool(call.excinfo) and MARK in getattr(call.excinfo.value, "__notes__", ())
    return report


def may_be_noise(report):
    return getattr(report, "statistical", False)  # not so for a worker that died, or a bad import


def pytest_sessionfinish(session, exitstatus):
    config = session.config
    if hasattr(config, "workerinput") or config.getoption("retake"):
        return
    failures, counts = outcomes(config)
    config.cache.set(KEY, {"failed": [report.nodeid for report in failures], "counts": counts})
    few = exitstatus == pytest.ExitCode.TESTS_FAILED and 0 < len(failures) <= MOST_RETAKES
    if few and not (session.shouldfail or session.shouldstop) and all(map(may_be_noise, failures)):
        session.exitstatus = MAY_RETAKE


@pytest.hookimpl(trylast=True)
def pytest_unconfigure(config):
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    if reporter is None or hasattr(config, "workerinput") or not reporter.stats:
        return
    failures, counts = outcomes(config)
    if config.getoption("retake"):
        reporter.write_line(f"{counts['passed']} tests passed only at the second try")
        counts.update(config.cache.get(KEY, {})["counts"])

    failed = len({report.nodeid for report in failures})
    skipped = f", {counts['skipped']} skipped" if counts["skipped"] else ""
    reporter.write_line(f"{counts['passed']} passed, {failed} failed{skipped}")
