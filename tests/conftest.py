"""The fixtures that all tests share, and the run's closing line."""

import pytest

pytest.register_assert_rewrite("harness")

from harness import interpreters  # noqa: E402
from harness.host import Host  # noqa: E402


@pytest.fixture
def host():
    """A PID namespace and a folder of the test's own, with the workloads in it."""
    with Host() as host:
        yield host


@pytest.fixture(params=interpreters.MATRIX, ids=str)
def python(request):
    """Each interpreter in turn. For fewer, use `@interpreters.where(...)`."""
    return request.param.require()


@pytest.hookimpl(trylast=True)
def pytest_unconfigure(config):
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    if reporter is None or hasattr(config, "workerinput") or not reporter.stats:
        return

    def count(*outcomes):
        return sum(len(reporter.stats.get(outcome, ())) for outcome in outcomes)

    skipped = f", {count('skipped')} skipped" if count("skipped") else ""
    reporter.write_line(f"{count('passed')} passed, {count('failed', 'error')} failed{skipped}")
