"""A Flask application with one handler."""

import flask

import truth

application = flask.Flask(__name__)


@application.route("/")
def handler():
    truth.work(0.02)
    return "done"
