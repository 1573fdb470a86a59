"""A script that waits for a reply and then for a child, beside a worker that has no work."""

import multiprocessing
import queue
import threading
import time


def consume(jobs):
    jobs.get()


def wait_reply(replies):
    replies.get()


def wait_child(child):
    child.join()


child = multiprocessing.get_context("fork").Process(target=time.sleep, args=[0.6])
child.start()
threading.Thread(target=consume, args=[queue.Queue()], daemon=True).start()
replies = queue.Queue()
threading.Timer(0.3, replies.put, ["done"]).start()
wait_reply(replies)
wait_child(child)
