"""So that a sample's own stack tells which route it should have, though all share one handler."""


def as_request(number, function):
    scope = {"function": function}
    exec(f"def request_{int(number)}(*arguments):\n    return function(*arguments)", scope)
    return scope[f"request_{int(number)}"]
