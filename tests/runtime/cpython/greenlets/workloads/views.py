"""Greenlets as Python itself sees them."""

import gc

import greenlet

import truth


def report_suspended(**facts):
    """Each one's stack, by the name that brood gives it. There must be one main among them."""
    stacks = {}
    for each in gc.get_objects():
        if issubclass(type(each), greenlet.greenlet) and each and each.gr_frame:
            name = vars(each).get("name", f"Greenlet-{id(each):#x}") if each.parent else "main"
            stacks[name] = [(name, line) for name, _, line in truth.stack_of(each.gr_frame)]
    truth.report(stacks=stacks, **facts)
