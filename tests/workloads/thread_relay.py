"""thread_relay.py SECONDS: one thread after another, so brief that each sample finds a new one."""

import random
import sys
import threading
import time

import truth

end = time.monotonic() + float(sys.argv[1])
while time.monotonic() < end:
    thread = threading.Thread(target=truth.spin, args=[random.uniform(0, 0.001)])
    thread.start()
    thread.join()
truth.report(cpu=time.process_time())
