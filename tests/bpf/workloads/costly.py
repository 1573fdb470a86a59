"""costly.py SHAPE: works under a stack that takes long to read, and says what that stack is."""

import ctypes
import sys
import threading

import truth

DEPTH = 900


def leaf(path):
    truth.work(0.5)


def make_path(functions, name_length):
    """Calls that go round that many functions."""
    scope = {}
    names = [f"step_{number}_".ljust(name_length, "x") for number in range(functions)]
    for name in names:
        exec(compile(f"def {name}(path): next(path)(path)", f"/srv/{name}.py", "exec"), scope)
    return iter([*(scope[names[depth % functions]] for depth in range(DEPTH)), leaf])


def tie_thread_states_in_a_ring(function_name, count):
    """Then a native thread's search for its own never ends. Nor could Python's exit."""
    ctypes.pythonapi.PyThreadState_Get.restype = ctypes.POINTER(ctypes.c_void_p)
    state = ctypes.pythonapi.PyThreadState_Get()
    libc, thread = ctypes.CDLL(None), ctypes.c_ulong()
    lock = ctypes.c_int()
    libc.pthread_spin_init(ctypes.byref(lock), 0)
    libc.pthread_spin_lock(ctypes.byref(lock))
    state[1] = ctypes.cast(state, ctypes.c_void_p).value  # `next`
    for _ in range(count):
        function = getattr(libc, function_name)
        libc.pthread_create(ctypes.byref(thread), None, function, ctypes.byref(lock))
    truth.say("ready")
    threading.Event().wait()


shape = sys.argv[1]
if shape == "ring":
    tie_thread_states_in_a_ring("pthread_spin_lock", 1)
if shape == "idle ring":
    tie_thread_states_in_a_ring("pause", 100)
path = make_path(*{"recursion": (7, 20), "long names": (DEPTH, 3000)}[shape])
truth.pause()
next(path)(path)
