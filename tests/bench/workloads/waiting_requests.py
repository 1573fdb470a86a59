"""So many greenlets, each of which waits in a request to a Flask application."""

import sys

import flask
import gevent

import truth

app = flask.Flask(__name__)


@app.route("/orders/<int:number>")
def idle(number):
    gevent.sleep(3600)


greenlets = [gevent.spawn(app.test_client().get, f"/orders/{n}") for n in range(int(sys.argv[1]))]
gevent.idle()
truth.pause()
