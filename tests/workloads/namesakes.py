"""Runs `get` in two files whose paths end alike, and then waits in both."""

import truth

SOURCE = "def get(then):\n    then()\n"


def load(path):
    module = {}
    exec(compile(SOURCE, path, "exec"), module)
    return module["get"]


billing, search = load("/srv/billing/api/views.py"), load("/srv/search/api/views.py")
billing(lambda: search(truth.pause))
