"""A greenlet of SQLAlchemy's awaits something, for a coroutine that is in no task."""

import asyncio

from sqlalchemy.util import await_only, greenlet_spawn

import truth

coroutine = greenlet_spawn(lambda: await_only(asyncio.sleep(0)))
coroutine.send(None)
truth.pause()
