"""A web application with no framework, which PyPy would take seconds to import."""

import truth


def application(environ, start_response):
    truth.work(0.02)
    start_response("200 OK", [])
    return [b"done"]
