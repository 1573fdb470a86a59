"""The script that game.c runs."""

import os
import re

import engine

import truth


def tick():
    truth.report(scene="physics", seconds=engine.physics())
    truth.report(scene="draw", seconds=engine.draw())
    truth.report(scene="think", seconds=truth.spin(0.15, think))


def think():
    """Runs much of the interpreter's own code."""
    words = {str(n): [n, n / 7.0, 3**n] for n in range(50)}
    text = re.sub(r"\d+", lambda match: match.group()[::-1], repr(sorted(words.items())))
    compile("[len(word) for word in text.split()]", text.encode().upper().decode(), "eval")
    __import__("sys")


def play():
    if "GAME_IS_BRIEF" in os.environ:
        truth.spin(0.05)
    else:
        engine.call_back(tick)
