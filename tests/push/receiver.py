"""A server on 127.0.0.1 that answers as it is told to, and decodes what brood sends."""

import gzip
import http.server
import socket
import ssl
import tempfile
import threading
import time
from dataclasses import dataclass, field
from email.message import Message as Headers

from opentelemetry.proto.collector.profiles.v1development.profiles_service_pb2 import (
    ExportProfilesServiceRequest,
)

from harness import pprof
from harness.process import PATIENCE
from harness.profile import Frame, Profile, Sample

PATHS = {"pyroscope": "/push.v1.PusherService/Push", "otlp": "/v1development/profiles"}
HANG, HANG_UP = "hang", "hang up"


@dataclass
class Answer:
    status: int | str = 200
    body: bytes = b""
    headers: dict = field(default_factory=dict)


@dataclass
class Series:
    tags: dict
    profile: Profile
    raw: object  # the pprof's bytes, or OTLP's Profile


@dataclass
class Request:
    path: str
    headers: Headers
    body: bytes
    at: float
    answer: Answer

    @property
    def series(self):
        decode = decode_otlp if self.path.endswith(PATHS["otlp"]) else decode_pyroscope
        return list(decode(self))

    @property
    def start_ns(self):
        return self.series[0].profile.start_ns


def decode_pyroscope(request):
    assert request.headers["Content-Type"] == "application/proto"
    for series in pprof.Message(request.body).messages(1):
        pairs = [(m.fields[1][0].decode(), m.fields[2][0].decode()) for m in series.messages(1)]
        assert len(dict(pairs)) == len(pairs)
        [sample] = series.messages(2)
        with tempfile.NamedTemporaryFile() as file:
            file.write(sample.fields[1][0])
            file.flush()
            yield Series(dict(pairs), pprof.read(file.name), sample.fields[1][0])


def parse_otlp(request):
    assert request.headers["Content-Type"] == "application/x-protobuf"
    assert request.headers["Content-Encoding"] == "gzip"
    message = ExportProfilesServiceRequest.FromString(gzip.decompress(request.body))
    size = message.ByteSize()
    message.DiscardUnknownFields()
    assert message.ByteSize() == size, "some field isn't the standard's"
    return message


def decode_otlp(request):
    message = parse_otlp(request)
    tables, strings = message.dictionary, message.dictionary.string_table

    def attributes(owner):
        entries = (tables.attribute_table[i] for i in owner.attribute_indices)
        return {strings[entry.key_strindex]: entry.value.string_value for entry in entries}

    def frame(location):
        [line] = location.lines
        function = tables.function_table[line.function_index]
        kind = attributes(location).get("profile.frame.type", "marker").replace("cpython", "python")
        name, file = strings[function.name_strindex], strings[function.filename_strindex]
        library = strings[tables.mapping_table[location.mapping_index].filename_strindex]
        return Frame(kind, name, file, line.line, library)

    frames = [None, *map(frame, tables.location_table[1:])]
    for resource in message.resource_profiles:
        [scoped] = resource.scope_profiles
        [profile] = scoped.profiles
        types = (profile.sample_type, profile.period_type)
        types = [(strings[t.type_strindex], strings[t.unit_strindex]) for t in types]
        samples = []
        for sample in profile.samples:
            stack = tables.stack_table[sample.stack_index].location_indices
            [value] = sample.values
            value *= profile.period if types[0] == ("samples", "count") else 1
            labels = attributes(sample)
            labels["process"] = labels.pop("process.executable.name")
            stack = tuple(frames[i] for i in reversed(stack))
            samples.append(Sample(stack, value // profile.period, value / 1e9, labels))
        tags = {pair.key: pair.value.string_value for pair in resource.resource.attributes}
        times = {"start_ns": profile.time_unix_nano, "duration_ns": profile.duration_nano}
        yield Series(tags, Profile(samples, types, profile.period, **times), profile)


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self):
        receiver = self.server.receiver
        body = self.rfile.read(int(self.headers["Content-Length"]))
        with receiver.changed:
            answer = receiver.script.pop(0) if receiver.script else receiver.usual
            receiver.requests.append(Request(self.path, self.headers, body, time.time(), answer))
            receiver.changed.notify_all()
        if answer.status in (HANG, HANG_UP):
            if answer.status == HANG:
                self.rfile.read()  # until the client gives up
            self.close_connection = True
            return
        self.send_response(answer.status)
        for name, value in (answer.headers | {"Content-Length": len(answer.body)}).items():
            self.send_header(name, value() if callable(value) else value)
        self.end_headers()
        self.wfile.write(answer.body)

    def log_message(self, *_):
        pass


class Receiver:
    """It has its port from the start, but refuses connections until it is told to `listen`."""

    def __init__(self, *script, certificate=None):
        self.script, self.usual, self.requests = list(script), Answer(), []
        self.changed = threading.Condition()
        self._server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler, False)
        self._server.receiver = self
        self._server.handle_error = lambda *_: None  # a client may hang up at any time
        self._server.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._server.socket.bind(("127.0.0.1", 0))
        self._thread = None
        scheme, port = "https" if certificate else "http", self._server.socket.getsockname()[1]
        self.url = f"{scheme}://127.0.0.1:{port}"
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate)
            self._server.socket = context.wrap_socket(self._server.socket, server_side=True)

    def listen(self):
        self._server.server_activate()
        self._thread = threading.Thread(target=self._server.serve_forever, args=[0.02])
        self._thread.start()
        return self

    def close(self):
        if self._thread:
            self._server.shutdown()
        self._server.server_close()

    @property
    def taken(self):
        return [request for request in self.requests if request.answer.status == 200]

    def wait_until(self, condition):
        with self.changed:
            assert self.changed.wait_for(condition, PATIENCE), f"got {len(self.requests)} requests"

    def wait_for(self, count):
        self.wait_until(lambda: len(self.requests) >= count)
        return self.requests[:count]
