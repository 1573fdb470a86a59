"""named_late.py unknown|unreadable: a thread whose name is that at first, and that then waits."""

import _thread
import queue
import sys
import threading
import time

import truth


def late():
    if sys.argv[1] == "unreadable":
        threading._active[threading.get_ident()] = object()
    truth.spin(0.01)
    worked.put(threading.get_ident())
    time.sleep(1.1)


worked = queue.SimpleQueue()
_thread.start_new_thread(late, ())
ident = worked.get()
time.sleep(0.1)
threading._active[ident] = threading.Thread(name="late")
time.sleep(1.2)
