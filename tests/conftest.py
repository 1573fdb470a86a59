"""The fixtures that all tests share."""

import pytest

pytest.register_assert_rewrite("harness")

from harness import interpreters  # noqa: E402
from harness.host import Host  # noqa: E402

pytest_plugins = ["harness.retake", "harness.schedule"]


@pytest.fixture
def host():
    """A PID namespace and a folder of the test's own, with the workloads in it."""
    with Host() as host:
        yield host


@pytest.fixture(params=interpreters.TYPICAL, ids=str)
def python(request):
    """Each typical interpreter in turn. For others, see `interpreters.every` and `where`."""
    return request.param.require()
