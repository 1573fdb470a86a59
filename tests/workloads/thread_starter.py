"""Spends its time starting threads."""

import threading

import truth


def start_one():
    thread = threading.Thread()
    thread.start()
    thread.join()


def serve():
    truth.spin(0.2, start_one)


serve()
