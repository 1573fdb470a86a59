"""What a server is sent of the labels of requests."""

import stored

MAX_REQUEST_SERIES = 500


def pushed(daemon, folder, receiver, protocol, samples):
    server = receiver().listen()
    stored.leave(folder, protocol, samples=samples)
    daemon(f"--push={protocol}={server.url}", "--pids=1")
    total = sum(count for _, _, count in samples)
    server.wait_until(lambda: server.pyroscope.flame_graph().total() == total)
    assert server.taken == server.requests
    return server


def labels_of(server):
    every_series = [series for request in server.taken for series in request.series]
    return [sample.labels for series in every_series for sample in series.profile.samples]


def test_routes_and_spans_arrive(daemon, folder, receiver, protocol):
    own = {"process": "shop", "route": "/orders/<int:pk>"}
    spans = [{"trace_id": f"{n + 1:032x}", "span_id": f"{n + 1 << 50:016x}"} for n in range(2000)]
    samples = [(own | span | {"pid": 7, "request-id": "a"}, ["main"], 1) for span in spans]
    server = pushed(daemon, folder, receiver, protocol, [*samples, (own, ["main"], 1)])

    expected = [own, *(own | span | {"request_id": "a"} for span in spans)]
    assert {frozenset(labels.items()) for labels in labels_of(server)} == {
        frozenset(labels.items()) for labels in expected
    }
    assert len(server.pyroscope.series) == 2


def test_series_are_bounded_at_the_cost_of_the_label_with_most_values(
    daemon, folder, receiver, protocol
):
    samples = [
        ({"process": "shop", "route": f"/{route}", "tenant": f"t{tenant}"}, ["main"], 1 + tenant)
        for route in range(8)
        for tenant in range(1000)
    ]
    server = pushed(daemon, folder, receiver, protocol, samples)
    tenants = {labels["tenant"] for labels in labels_of(server)}

    assert MAX_REQUEST_SERIES / 2 < len(server.pyroscope.series) <= MAX_REQUEST_SERIES
    assert tenants == {"[other]", *(f"t{999 - rank}" for rank in range(len(tenants) - 1))}
    for route in range(8):
        assert server.pyroscope.flame_graph(route=f"/{route}").total() == sum(range(1, 1001))
