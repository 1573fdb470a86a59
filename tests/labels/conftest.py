import pytest

pytest.register_assert_rewrite("frameworks")

from frameworks import WANTED, new_host  # noqa: E402


@pytest.fixture
def host():
    with new_host() as host:
        yield host


@pytest.fixture(scope="module", params=WANTED, ids=str)
def releases(request):
    return request.param
