"""A program whose work is done by an installed package, in two threads."""

import threading

from packer import Packer


def warm_up():
    for _ in range(30):
        Packer().pack()


def serve():
    for _ in range(30):
        Packer().pack()


warm_up()
threading.Thread(target=serve, name="packing").start()
