import asyncio  # noqa: F401

import store.reports  # noqa: F401
