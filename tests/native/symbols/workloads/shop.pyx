# cython: language_level=3
from libc.time cimport CLOCKS_PER_SEC, clock


cdef extern from *:
    """
    #define BURN() __asm__ volatile("mov $1000000, %%ecx; 1: loop 1b" ::: "rcx")
    """
    void BURN()


cdef long deadline():
    return clock() + CLOCKS_PER_SEC // 10


def add_tax():
    cdef long end = deadline()
    while clock() < end:
        BURN()


def cart_size():
    cdef long end = deadline()
    while clock() < end:
        BURN()


def prices():
    cdef long end = deadline()
    while clock() < end:
        BURN()
    yield 1


cdef class cart:
    def total(self):
        cdef long end = deadline()
        while clock() < end:
            BURN()

    cpdef weight(self):
        cdef long end = deadline()
        while clock() < end:
            BURN()
