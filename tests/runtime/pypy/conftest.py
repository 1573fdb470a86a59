import shutil

import pytest
from pypy_beds import USUAL, WORKLOADS

from harness.host import Host


@pytest.fixture
def host():
    with Host() as host:
        shutil.copytree(WORKLOADS, host.folder, dirs_exist_ok=True)
        yield host


@pytest.fixture(params=USUAL, ids=str)
def pypy(request):
    return request.param.require()
