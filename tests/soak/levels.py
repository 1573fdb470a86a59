"""Whether a figure has levelled off.

A run has three stages. Caches fill in the first. After that the load is as it was, so whatever
stands higher in the third stage than in the second is leaking.
"""

from statistics import quantiles

STAGES = ("warm-up", "middle", "end")
STAGE_ENDS = (0.4, 0.7)
TOLERANCE = 0.05


def stage_at(progress):
    return sum(progress >= end for end in STAGE_ENDS)


def level(readings):
    """Near the top, where a table that is emptied now and then is steady, but below any spike."""
    assert len(readings) > 1, "the machine is too busy for the soak to take its readings"
    return round(quantiles(readings, n=10, method="inclusive")[-1])


def has_levelled(levels, noise):
    """`noise` is how far the figure may wander, however small it is."""
    _, middle, end = levels
    return end - middle <= max(TOLERANCE * middle, noise)
