"""A suite for pytest. Its slow test is so by what it calls."""

from store import catalogue


def fill_warehouse():
    for percent in range(10):
        catalogue.with_discount(percent)


def test_cheapest():
    assert all(catalogue.cheapest()["price"] == 0 for _ in range(300))


def test_discount():
    assert catalogue.with_discount(50)[1]["price"] == 0.5


def test_stocktaking():
    fill_warehouse()
