"""usage: plain_server.py FD. No rule matches it, but under /span it works in a span."""

import re
import socket
import sys

from opentelemetry.sdk.trace import TracerProvider

from handling import handle

DEPTH = 30
tracer = TracerProvider().get_tracer("bench")

nested = handle
for number in range(DEPTH):
    nested = eval(compile("lambda n: call(n)", f"layer_{number}.py", "eval"), {"call": nested})

with socket.socket(fileno=int(sys.argv[1])) as listener:
    while True:
        with listener.accept()[0] as client:
            path, number = re.match(r"GET (\S+)\?n=(\d+)", client.recv(4096).decode()).groups()
            in_span = tracer.start_as_current_span("request")(nested)
            client.sendall((in_span if path == "/span" else nested)(number).encode())
