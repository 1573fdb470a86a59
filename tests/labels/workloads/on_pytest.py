import os

import pytest

from handling import handle

ROUNDS = int(os.environ["ROUNDS"])


@pytest.mark.parametrize("password", ROUNDS * [os.environ["SECRET"]])
def test_login(password):
    handle(0)


class TestCart:
    def test_total(self):
        for _ in range(ROUNDS):
            handle(1)
