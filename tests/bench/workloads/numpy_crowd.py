"""numpy_crowd.py PROCESSES: once it is sent a line, that many compute with numpy for good."""

import os
import sys

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import numpy

import truth


def compute(matrix):
    numpy.linalg.solve(matrix @ matrix.T, matrix)
    numpy.fft.fft2(matrix)
    numpy.sort(numpy.exp(matrix), axis=None)


def main(processes):
    matrix = numpy.random.default_rng(1).random((128, 128))
    compute(matrix)  # which imports the rest of what it needs
    gate, latch = os.pipe()
    for _ in range(processes - 1):
        if os.fork() == 0:
            os.close(latch)
            os.read(gate, 1)
            break
    else:
        truth.pause()
        os.close(latch)
    while True:
        compute(matrix)


main(int(sys.argv[1]))
