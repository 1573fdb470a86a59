"""A server on 127.0.0.1 that decodes what brood sends, and answers as Pyroscope or as told."""

import gzip
import http.server
import json
import socket
import ssl
import sys
import tempfile
import threading
import time
from dataclasses import dataclass, field
from email.message import Message as Headers
from functools import cached_property

from opentelemetry.proto.collector.profiles.v1development.profiles_service_pb2 import (
    ExportProfilesServiceRequest,
)
from pyroscope import Pyroscope, Rejection

from harness import pprof
from harness.process import PATIENCE
from harness.profile import Frame, Profile, Sample

PATHS = {"pyroscope": "/push.v1.PusherService/Push", "otlp": "/v1development/profiles"}
TYPES = {"pyroscope": "application/proto", "otlp": "application/x-protobuf"}
HANG, HANG_UP, RAW = "hang", "hang up", "the body alone"
USUAL = None  # in place of an answer: Pyroscope's


@dataclass
class Answer:
    status: int | str = 200
    body: bytes = b""
    headers: dict = field(default_factory=dict)
    kept: bool = False  # Pyroscope gets the request all the same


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
    answer: Answer = USUAL
    given_up_at: float | None = None  # by the client, if the answer hung

    @property
    def protocol(self):
        return "otlp" if self.path.endswith(PATHS["otlp"]) else "pyroscope"

    @cached_property
    def series(self):
        assert self.headers.get_all("Content-Type") == [TYPES[self.protocol]]
        return list((decode_otlp if self.protocol == "otlp" else decode_pyroscope)(self))

    @property
    def unpacked_size(self):
        packed = [self.body] if self.protocol == "otlp" else [s.raw for s in self.series]
        return sum(len(gzip.decompress(data)) for data in packed)

    @property
    def start_ns(self):
        return self.series[0].profile.start_ns


def decode_pyroscope(request):
    for series in pprof.Message(request.body).messages(1):
        pairs = [(m.fields[1][0].decode(), m.fields[2][0].decode()) for m in series.messages(1)]
        assert len(dict(pairs)) == len(pairs)
        [sample] = series.messages(2)
        with tempfile.NamedTemporaryFile() as file:
            file.write(sample.fields[1][0])
            file.flush()
            yield Series(dict(pairs), pprof.read(file.name), sample.fields[1][0])


def parse_otlp(request):
    decode = {"gzip": gzip.decompress, None: bytes}[request.headers["Content-Encoding"]]
    message = ExportProfilesServiceRequest.FromString(decode(request.body))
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
            assert not labels.keys() & {"trace_id", "span_id"}
            if sample.link_index:
                link = tables.link_table[sample.link_index]
                labels |= {"trace_id": link.trace_id.hex(), "span_id": link.span_id.hex()}
            stack = tuple(frames[i] for i in reversed(stack))
            samples.append(Sample(stack, value // profile.period, value / 1e9, labels))
        tags = {pair.key: pair.value.string_value for pair in resource.resource.attributes}
        times = {"start_ns": profile.time_unix_nano, "duration_ns": profile.duration_nano}
        yield Series(tags, Profile(samples, types, profile.period, **times), profile)


def pyroscope_answer(pyroscope, request):
    try:
        pyroscope.push(request)
    except Rejection as rejection:
        if request.protocol == "otlp":
            return Answer(
                rejection.status, f"{rejection}\n".encode(), {"Content-Type": "text/plain"}
            )
        code = "invalid_argument" if rejection.status == 400 else "resource_exhausted"
        body = json.dumps({"code": code, "message": str(rejection)}).encode()
        return Answer(rejection.status, body, {"Content-Type": "application/json"})
    return Answer(headers={"Content-Type": TYPES[request.protocol]})


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self):
        receiver = self.server.receiver
        body = self.rfile.read(size := int(self.headers["Content-Length"]))
        if len(body) < size:
            raise ConnectionAbortedError
        request = Request(self.path, self.headers, body, time.time())
        answer = receiver.take(request)
        if answer.status in (HANG, HANG_UP, RAW):
            self.close_connection = True
            self.wfile.write(answer.body)
            if answer.status == HANG:
                self.rfile.read()
                request.given_up_at = time.time()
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

    def __init__(self, *script, certificate=None, clients=None, **limits):
        self.script, self.usual, self.requests = list(script), USUAL, []
        self.pyroscope = Pyroscope(**limits)
        self.changed = threading.Condition()
        self._server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler, False)
        self._server.receiver = self
        self._server.handle_error = self._note_error
        self._errors = []
        self._server.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._server.socket.bind(("127.0.0.1", 0))
        self._thread = None
        scheme, port = "https" if certificate else "http", self._server.socket.getsockname()[1]
        self.url = f"{scheme}://127.0.0.1:{port}"
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate)
            if clients:
                context.verify_mode = ssl.CERT_REQUIRED
                context.load_verify_locations(clients)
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
        if self._errors:
            raise self._errors[0]

    def _note_error(self, *_):
        if not isinstance(error := sys.exc_info()[1], OSError):  # a client may hang up at any time
            self._errors.append(error)

    def take(self, request):
        with self.changed:
            answer = self.script.pop(0) if self.script else self.usual
            if answer is USUAL or answer.kept:
                pyroscopes = pyroscope_answer(self.pyroscope, request)
            request.answer = answer or pyroscopes
            self.requests.append(request)
            self.changed.notify_all()
        return request.answer

    @property
    def taken(self):
        return [request for request in self.requests if request.answer.status == 200]

    def wait_until(self, condition):
        with self.changed:
            assert self.changed.wait_for(condition, PATIENCE), f"got {len(self.requests)} requests"

    def wait_for(self, count):
        self.wait_until(lambda: len(self.requests) >= count)
        return self.requests[:count]
