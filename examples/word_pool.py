"""A program that is hard to profile: its work is done by processes that live for milliseconds.

Usage: word_pool.py [SECONDS]

Each worker of the pool makes up one document, analyses it, and is replaced by a new process.
"""

import multiprocessing
import random
import sys
import time
import zlib
from collections import Counter

SYLLABLES = [consonant + vowel for consonant in "bdklmnrst" for vowel in "aeiou"]


class Document:
    def __init__(self, seed: int) -> None:
        dice = random.Random(seed)
        self.words = ["".join(dice.choices(SYLLABLES, k=dice.randint(1, 4))) for _ in range(6000)]

    def commonest_word(self) -> str:
        return Counter(self.words).most_common(1)[0][0]

    def near_misses(self, word: str) -> int:
        return sum(edit_distance(word, other) == 1 for other in self.words[:1500])

    def compressed_size(self) -> int:
        return len(zlib.compress(" ".join(self.words).encode(), level=9))


def edit_distance(left: str, right: str) -> int:
    above = list(range(len(right) + 1))
    for i, a in enumerate(left, start=1):
        row = [i]
        for j, b in enumerate(right):
            row.append(min(row[j] + 1, above[j + 1] + 1, above[j] + (a != b)))
        above = row
    return above[-1]


def analyse(seed: int) -> tuple[int, int]:
    document = Document(seed)
    return document.near_misses(document.commonest_word()), document.compressed_size()


def main(seconds: float) -> None:
    deadline = time.monotonic() + seconds
    results: list[tuple[int, int]] = []

    with multiprocessing.Pool(processes=2, maxtasksperchild=1) as pool:
        while time.monotonic() < deadline:
            results += pool.map(analyse, range(len(results), len(results) + 8), chunksize=1)
    print(f"Analysed {len(results)} documents, each in a process of its own.")


if __name__ == "__main__":
    main(float(sys.argv[1]) if len(sys.argv) > 1 else 10)
