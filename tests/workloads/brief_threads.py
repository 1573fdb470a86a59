"""One short thread after another. The C library gives each the ident of the one before."""

import threading

import truth


def work():
    truth.report(name=threading.current_thread().name, ident=threading.current_thread().ident)
    truth.spin(0.01)


for number in range(40):
    thread = threading.Thread(target=work, name="brief-%d" % number)
    thread.start()
    thread.join()
