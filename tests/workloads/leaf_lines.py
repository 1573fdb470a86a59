"""Two loops that call nothing, so that only the innermost frame's line tells them apart."""

import sys

import truth


def two_loops(turns):
    start, first_line = truth.thread_time(), sys._getframe().f_lineno
    for n in turns:
        n = n * n % 7
    middle, second_line = truth.thread_time(), sys._getframe().f_lineno
    for n in turns:
        n = (n * n % 7, n * n % 11, n * n % 13)
    end = truth.thread_time()

    truth.report(seconds=middle - start, lines=[first_line + 1, first_line + 2])
    truth.report(seconds=end - middle, lines=[second_line + 1, second_line + 2])


two_loops([1000] * 1000000)
