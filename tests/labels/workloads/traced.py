"""Works in OpenTelemetry's spans, and reports the IDs that the samples there should have."""

import asyncio
import itertools

from opentelemetry.sdk.trace import TracerProvider, sampling

import truth
from handling import in_function_called

numbers = itertools.count()
tracer = TracerProvider().get_tracer("shop")
unsampled = TracerProvider(sampler=sampling.ALWAYS_OFF).get_tracer("shop")


def work(span=None):
    number, labels = next(numbers), {}
    if span:
        ids = span.get_span_context()
        labels = {"trace_id": f"{ids.trace_id:032x}", "span_id": f"{ids.span_id:016x}"}
    truth.report(number=number, labels=labels)
    in_function_called(f"request_{number}", truth.spin)(0.01)


async def request():
    with tracer.start_as_current_span("request") as outer:
        await asyncio.sleep(0)
        with tracer.start_as_current_span("query") as inner:
            await asyncio.to_thread(work, inner)
        work(outer)


async def main():
    await asyncio.gather(*(request() for _ in range(8)))
    work()
    with unsampled.start_as_current_span("dropped"):
        work()


asyncio.run(main())
