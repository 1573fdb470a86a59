"""The fixtures that all tests share."""

import pytest

pytest.register_assert_rewrite("harness")

from harness import interpreters  # noqa: E402
from harness.host import Host  # noqa: E402

pytest_plugins = ["harness.retake"]


def pytest_collection_modifyitems(items):
    """The long modules go first, so that no worker is left alone with one at the end."""
    for folder in ("tests/capture/", "tests/vm/", "tests/soak/"):
        items.sort(key=lambda item: not item.nodeid.startswith(folder))


@pytest.fixture
def host():
    """A PID namespace and a folder of the test's own, with the workloads in it."""
    with Host() as host:
        yield host


@pytest.fixture(params=interpreters.MATRIX, ids=str)
def python(request):
    """Each interpreter in turn. For fewer, use `@interpreters.where(...)`."""
    return request.param.require()
