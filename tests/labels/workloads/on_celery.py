"""Sends its worker tasks that share one function, through a broker in its own memory."""

import os

import celery
from celery.signals import worker_ready

from handling import handle

app = celery.Celery("on_celery", broker="memory://")
app.conf.broker_transport_options = {"polling_interval": 0.01}
app.conf.worker_prefetch_multiplier = 0


def job(number, password):
    handle(number)


tasks = [app.task(name=name)(job) for name in ("mail.send", "reports.build")]


@worker_ready.connect
def send_jobs(**_):
    for _ in range(int(os.environ["ROUNDS"])):
        for number, task in enumerate(tasks):
            task.delay(number, os.environ["SECRET"])
