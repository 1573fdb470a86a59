"""One recording for a workload on all interpreters, shared by the tests that look at it."""

import pytest

from harness.host import Host
from harness.ledger import Ledger


def interpreters_wanted(request):
    """Those for which a test that uses the fixture was selected, so that `-k 3.12` is quick."""
    tests = [item for item in request.session.items if item.path == request.path]
    tests = [test for test in tests if request.fixturename in test.fixturenames]
    wanted = dict.fromkeys(test.callspec.params["python"] for test in tests)
    return [python for python in wanted if python.path.exists()]


def recording(*arguments, flags=(), **options):
    """Makes a fixture whose value is a function from an interpreter to the ledger of its run."""

    @pytest.fixture(scope="module")
    def fixture(request):
        runs = {}
        with Host() as host:
            recording = host.record(*flags, **options)
            for python in interpreters_wanted(request):
                host.introduce(python)
                runs[python] = host.run(python, "-S", *arguments, status=None)
            profile = recording.stop()

        def ledger_of(python):
            assert runs[python].status == 0, runs[python]
            return Ledger(profile, runs[python].reports)

        return ledger_of

    return fixture
