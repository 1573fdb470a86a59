"""A second try for tests that measure, and the run's closing line.

A hypervisor that holds up a CPU spoils a measurement now and then, and a run makes thousands. So
if only a few tests failed, and none of them for a reason that noise can't explain, the run exits
with MAY_RETAKE. `--retake` then runs just those, on new recordings, and its verdict is final.
"""

from collections import Counter

import pytest

MAY_RETAKE = 75
MOST_RETAKES = 30  # one recording can be shared by a test of each interpreter
EXACT_TESTS = ("tests/test_", "tests/page/")
KEY = "brood/first-run"


class NotNoise(AssertionError):
    """A failure that gets no second try, in which a race would most likely not show."""


def insist(condition, message):
    if not condition:
        raise NotNoise(message)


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


def may_be_noise(report):
    exact = report.when == "collect" or report.nodeid.startswith(EXACT_TESTS)
    return not exact and f"{NotNoise.__name__}: " not in report.longreprtext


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
