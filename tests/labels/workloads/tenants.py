"""usage: tenants.py COUNT. Works for so many tenants, one after the other."""

import contextvars
import sys

import truth

tenant = contextvars.ContextVar("tenant")
for number in range(int(sys.argv[1])):
    tenant.set(f"tenant-{number}")
    truth.spin(0.0007)
