"""Workers of every kind that have nothing to do, beside three waits that are work."""

import asyncio
import logging.handlers
import multiprocessing
import os
import queue
import socket
import socketserver
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor


def consume(jobs):
    while True:
        jobs.get()


def fetch_rates():
    time.sleep(100)


def borrow_connection():
    queue.Queue().get()


class Handler(socketserver.BaseRequestHandler):
    def handle(self):
        threading.Event().wait()


def start(name, target, *arguments):
    thread = threading.Thread(name=name, target=target, args=arguments, daemon=True)
    thread.start()
    return thread


processes = multiprocessing.get_context("fork").Pool(2)
processes.map(abs, range(2))

pool = ThreadPoolExecutor(6)
together = threading.Barrier(6)
list(pool.map(lambda _: together.wait(), range(6)))
pool.submit(fetch_rates)
pool.submit(borrow_connection)

server = socketserver.ThreadingUnixStreamServer(f"idlers-{os.getpid()}.socket", Handler)
start("server", server.serve_forever, 100)
client = socket.socket(socket.AF_UNIX)
client.connect(server.server_address)

logging.handlers.QueueListener(queue.Queue()).start()
start("loop", asyncio.new_event_loop().run_forever)
consumer = start("consumer", consume, queue.Queue())


def is_in(name):
    frames = list(sys._current_frames().values())
    while frames and frames[-1].f_code.co_name != name:
        frames += filter(None, [frames.pop().f_back])
    return frames


while not all(map(is_in, ["fetch_rates", "borrow_connection", "handle", "_run_once", "dequeue"])):
    time.sleep(0.01)
print("ready", flush=True)
consumer.join()
