"""A Flask application that serves itself, one route after the other: ROUTES DEPTH."""

import sys
from itertools import cycle

from flask import Flask

import truth

FLASKS_FRAMES = 12


def handle(depth):
    return handle(depth - 1) if depth else truth.spin(0.001)


def main(routes, depth):
    def view(number):
        handle(depth - FLASKS_FRAMES)
        return str(number)

    app = Flask(__name__)
    for route in range(routes):
        app.add_url_rule(f"/shelf{route}/<int:number>", f"shelf{route}", view)
    client = app.test_client()
    truth.say("ready")
    for route in cycle(range(routes)):
        client.get(f"/shelf{route}/7")


main(*map(int, sys.argv[1:]))
