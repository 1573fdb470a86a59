"""Works, in stretches that it reports, until the test sends a line."""

import select
import sys

import truth


def steadily():
    truth.work(0.1)


truth.say("ready")
while not select.select([sys.stdin], [], [], 0)[0]:
    steadily()
