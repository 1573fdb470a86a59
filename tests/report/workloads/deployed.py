"""A program whose work is done in a thread, by an installed package."""

import threading
import time

from packer import Packer


def serve():
    while time.thread_time() < 0.3:
        Packer().pack()


threading.Thread(target=serve, name="packing").start()
