"""A Celery application that sends its worker some tasks, through a broker in its own memory."""

import celery
from celery.signals import worker_ready

import truth

app = celery.Celery("jobs", broker="memory://")
app.conf.broker_transport_options = {"polling_interval": 0.01}
app.conf.worker_prefetch_multiplier = 0


@app.task
def job():
    truth.work(0.02)


@worker_ready.connect
def send_jobs(**_):
    for _ in range(24):
        job.delay()
