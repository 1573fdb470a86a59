"""Has Flask and some functions of its own, and waits in one of them."""

import contextvars
import functools
import types

import flask

import truth

app = flask.Flask(__name__)


class Shop:
    @staticmethod
    @functools.cache
    def decorated(order):
        return order


def waits(holder):
    truth.pause()


for value in "ours", "a library's":
    contextvars.ContextVar("twice").set(value)
waits(types.SimpleNamespace(name="shop", size=1.5, nothing=None))
