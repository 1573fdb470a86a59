"""usage: nesting.py library|c_api SCENE...

In each scene a thread works under several thread states.
"""

import os
import sys

import truth

SECONDS = 0.06
SOURCE = "import sys; sys.path.insert(0, %r); import nesting; nesting.arrive(%r, %r, %r)"
here = sys._getframe


def stack_of(frame):
    """The stack through all states: this one's frames, after what its last caller passed on."""
    own = truth.stack_of(frame)
    for depth in reversed(range(len(own))):
        if frame.f_code.co_name == "arrive":
            return frame.f_locals["callers"] + own[depth - 1 :]
        frame = frame.f_back
    return own


def arrive(callers, module, route):
    visit(__import__(module), *route)


def visit(api, *route):
    """Goes through the states of the route, and works in the last."""
    if not route:
        if "PAUSES" in os.environ:
            truth.pause()
        return truth.work(SECONDS, stack_of=stack_of)
    rest = api.__name__, list(map(int, route[1:]))
    assert not api.run_string(route[0], SOURCE % ((os.getcwd(), stack_of(here())) + rest))


def library():
    return __import__("_interpreters" if sys.version_info >= (3, 13) else "_xxsubinterpreters")


def c_api():
    __import__("ctypes").PyDLL("./libstates.so").install()
    return __import__("builtins" if sys.version_info >= (3,) else "__builtin__")


def in_either_order(api):
    older, newer = api.create(), api.create()
    visit(api, older, newer)
    visit(api, newer, older)
    visit(api)


def there_and_back(api):
    visit(api, api.create(), api.this_state())


def second_state(api):
    visit(api)
    visit(api, api.new_state())


def beside(api, *state):
    """Has another thread work, under that state if one is given, while this one works too."""
    import threading

    if sys.version_info < (3,):
        sys.setcheckinterval(500000)  # or turns at the GIL would be shorter than a sampling period
    thread = threading.Thread(target=visit, args=(api,) + state)
    thread.start()
    visit(api)
    thread.join()


def lent(api):
    beside(api, api.create())


def lent_state(api):
    beside(api, api.new_state())


def on_thread(function, *arguments):
    import threading

    thread = threading.Thread(target=function, args=arguments)
    thread.start()
    thread.join()


def lent_by_a_thread(api):
    on_thread(lent_state, api)


def lent_and_awaited(api):
    on_thread(visit, api, api.new_state())


def bury(api):
    import threading

    state, end = api.new_state(), threading.Lock()
    end.acquire()
    for _ in range(40):
        threading.Thread(target=end.acquire).start()
    visit(api, state)


def buried(api):
    """Many threads start between the making of a thread's second state and its use."""
    on_thread(bury, api)


def fresh(api):
    source = "import sys; sys.path.insert(0, %r); import nesting\ndef %s(): nesting.visit(0)\n"
    for name in "abcd":
        interpreter = api.create()
        call = "def arrive(callers): %s()\narrive(%r)"
        api.run_string(interpreter, source % (os.getcwd(), name) + call % (name, stack_of(here())))
        api.destroy(interpreter)


if __name__ == "__main__":
    for scene in sys.argv[2:]:
        globals()[scene](globals()[sys.argv[1]]())
    os._exit(0)  # Python refuses to end beside interpreters that C has made
