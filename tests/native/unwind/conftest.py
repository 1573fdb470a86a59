import pytest

pytest.register_assert_rewrite("stacks")

from stacks import native_host  # noqa: E402


@pytest.fixture
def host():
    """The usual host, with this folder's workloads too."""
    with native_host() as host:
        yield host
