from contextlib import ExitStack

import pytest
from receiver import PATHS, Receiver


@pytest.fixture(params=PATHS)
def protocol(request):
    return request.param


@pytest.fixture
def receiver():
    """Makes receivers, which are closed after the test."""
    with ExitStack() as cleanup:

        def make(*script, **options):
            made = Receiver(*script, **options)
            cleanup.callback(made.close)
            return made

        yield make


@pytest.fixture
def folder(host):
    return host.folder / "profiles"


@pytest.fixture
def daemon(host, folder):
    """Starts a daemon. The host's environment has no proxy in it."""

    def start(*options, env=None):
        usual = ["--output-dir", folder, "--metrics-file", "metrics", "-F", 999]
        return host.start(host.brood, "daemon", *usual, *options, env=env)

    return start
