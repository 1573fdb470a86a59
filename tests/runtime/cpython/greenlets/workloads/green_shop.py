"""A Flask application whose routes share one handler, which waits and then works."""

import socket
import sys
import time

import flask

import truth
from requests_by_number import as_request

app = flask.Flask(__name__)


def waits(seconds):
    time.sleep(seconds)


def handle(number):
    start = time.monotonic()
    waits(0.1 * (1 + number))
    seconds = time.monotonic() - start
    truth.spin(0.002)
    truth.report(number=number, seconds=seconds)


def view(**_):
    number = int(flask.request.args["n"])
    as_request(number, handle)(number)
    return "done"


for rule in "/orders/<token>", "/products", "/reports/<int:year>":
    app.add_url_rule(rule, rule, view)

if __name__ == "__main__":
    import eventlet.wsgi

    eventlet.monkey_patch(time=True)
    listener = eventlet.greenio.GreenSocket(socket.socket(fileno=int(sys.argv[1])))
    eventlet.wsgi.server(listener, app, log_output=False)
