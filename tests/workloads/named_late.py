"""A thread that `threading` at first doesn't know, and that then only waits."""

import _thread
import threading
import time

import truth


def late():
    truth.spin(0.01)
    time.sleep(0.1)
    threading._active[threading.get_ident()] = registration
    time.sleep(1)
    done.release()


registration = threading.Thread(name="late")
done = threading.Semaphore(0)
_thread.start_new_thread(late, ())
done.acquire()
