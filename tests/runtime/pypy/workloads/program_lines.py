"""program_lines.py NAME: every stack, with lines, that one of programs.py has under tracing."""

import json
import sys

from programs import PROGRAMS


def main(name):
    step = PROGRAMS[name]()
    stacks = set()

    def note(frame, *_):
        stack = []
        while frame.f_code is not main.__code__:
            stack.append((frame.f_code, frame.f_lineno))
            frame = frame.f_back
        stacks.add(tuple(reversed(stack)))
        return note

    sys.settrace(note)
    for _ in range(2):
        step()
    sys.settrace(None)

    lines = {}
    for stack in stacks:
        functions = tuple((code.co_filename, code.co_firstlineno) for code, _ in stack)
        lines.setdefault(functions, []).append([line for _, line in stack])
    print(json.dumps({"lines": list(lines.items())}))


main(sys.argv[1])
