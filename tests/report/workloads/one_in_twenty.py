"""A web server, and a client that sends it 42 requests: 40 take 10 ms, and two take 0.4 s."""

import os
import time
import urllib.request
from wsgiref.simple_server import WSGIRequestHandler, make_server

import truth

REQUESTS = 42


def render():
    truth.spin(0.01)


def rebuild_index():
    truth.spin(0.39)


def ask_the_bank():
    time.sleep(0.39)


def checkout(environ, start_response):
    start, cpu = time.time(), time.thread_time()
    cause = {"/13": rebuild_index, "/29": ask_the_bank}.get(environ["PATH_INFO"])
    if cause:
        cause()
    render()
    times = {"start": start, "wall": time.time() - start, "cpu": time.thread_time() - cpu}
    truth.report(cause=cause and cause.__name__, **times)
    start_response("200 OK", [])
    return [b""]


WSGIRequestHandler.log_message = lambda *arguments: None
server = make_server("127.0.0.1", 0, checkout)
if os.fork():
    for _ in range(REQUESTS):
        server.handle_request()
    os.wait()
else:
    for number in range(REQUESTS):
        time.sleep(0.02)
        urllib.request.urlopen(f"http://127.0.0.1:{server.server_port}/{number}").read()
