"""What the workloads need of gevent or of eventlet, under the same names."""

import os
import sys

import truth

__all__ = ["Queue", "Semaphore", "join", "pause", "sleep", "socket", "spawn"]

if sys.argv[1] == "gevent":
    from gevent import Greenlet, sleep, socket, spawn
    from gevent.lock import Semaphore
    from gevent.queue import Queue
    from gevent.socket import wait_read

    join = Greenlet.get
else:
    from eventlet import Queue, Semaphore, sleep, spawn
    from eventlet.green import socket
    from eventlet.greenthread import GreenThread
    from eventlet.hubs import trampoline

    join = GreenThread.wait

    def wait_read(fd):
        trampoline(fd, read=True)


def pause():
    """As truth.pause(), while the other greenlets go on."""
    truth.say("ready")
    wait_read(0)
    os.read(0, 1)
