"""A request whose handler forks workers, each of which is at work from its first moment."""

import os

import flask

import truth

app = flask.Flask(__name__)


@app.get("/export")
def export():
    for _ in range(20):
        if not (pid := os.fork()):
            truth.spin(0.002)
            os._exit(0)
        os.waitpid(pid, 0)
    return "done"


app.test_client().get("/export")
