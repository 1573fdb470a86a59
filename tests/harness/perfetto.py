"""Perfetto's trace processor, the real reader of traces, spoken to by its own protocol."""

import json
import subprocess
from pathlib import Path
from typing import NamedTuple

from harness.beds import BEDS, require, require_command
from harness.pprof import Message
from report.stored import message

APPEND_TRACE_DATA, FINALIZE_TRACE_DATA, QUERY = 1, 2, 3

SLICES = """
select json_array(s.id, s.parent_id, s.name, p.name, t.name, p.pid, t.tid, s.ts, s.dur)
from slice s join thread_track k on k.id = s.track_id
join thread t using (utid) join process p using (upid) order by s.depth
"""
COMPLAINTS = "select json_quote(name) from stats where value and severity != 'info'"


class Slice(NamedTuple):
    stack: tuple  # the names of its ancestors, then its own
    process: str
    thread: str
    pid: int
    tid: int
    start_ns: int
    ns: int


def query(trace, *statements):
    """Each statement's rows, which must be one cell of JSON."""
    require((BEDS / "perfetto/engine_bundle.js").exists(), "Perfetto's trace processor")
    requests = [message(f2=APPEND_TRACE_DATA, f101=trace), message(f2=FINALIZE_TRACE_DATA)]
    requests += [message(f2=QUERY, f103=message(f1=sql.encode())) for sql in statements]
    command = [require_command("node"), Path(__file__).with_suffix(".mjs"), BEDS / "perfetto"]
    run = subprocess.run(command, input=message(f1=requests), stdout=subprocess.PIPE, check=True)

    results = [[]]
    for reply in Message(run.stdout).messages(1):
        for result in reply.messages(201) + reply.messages(203):
            assert not result.fields[2], "Perfetto gave an error"
        for batch in (batch for result in reply.messages(203) for batch in result.messages(3)):
            results[-1] += map(json.loads, b"".join(batch.fields[5]).split(b"\0")[:-1])
            if batch.number(6):  # the last of its statement
                results.append([])
    return results[:-1]


def slices(path):
    """The slices as Perfetto nests and names them. It must have dropped nothing."""
    rows, complaints = query(path.read_bytes(), SLICES, COMPLAINTS)
    assert complaints == []
    found = {}
    for id, parent, name, *rest in rows:
        found[id] = Slice((*(() if parent is None else found[parent].stack), name), *rest)
    return list(found.values())
