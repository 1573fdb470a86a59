"""Notes every signal that it is sent, and every time that it is stopped while it works."""

import resource
import signal

import truth


def sleeps():
    return resource.getrusage(resource.RUSAGE_SELF).ru_nvcsw


signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
truth.spin(0.01)  # from here on, it needs nothing from the disk
truth.pause()
before = sleeps()
truth.spin(0.3)
truth.report(sleeps=sleeps() - before, signals=sorted(signal.sigpending()))
