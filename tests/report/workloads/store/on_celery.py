import celery
from celery.signals import worker_ready

import truth

app = celery.Celery("store", broker="memory://")
app.conf.worker_redirect_stdouts = False


@worker_ready.connect
def say_so(**_):
    truth.report(ready=True)
