"""Touches new pages on one line, and spends its time on another."""

import mmap

import truth

PAGES = 20000


def main():
    memory = mmap.mmap(-1, PAGES * mmap.PAGESIZE)
    memory.madvise(mmap.MADV_NOHUGEPAGE)
    memory[:: mmap.PAGESIZE] = b"x" * PAGES  # allocates
    truth.spin(0.2)
    truth.report(pages=PAGES)


main()
