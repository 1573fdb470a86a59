/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
#pragma once

#include "lib/memory.h"

/* Whether an address that has just been touched belongs to pymalloc, or to CPython's mimalloc. */
bool cpython_pools(const struct target *target, __u64 address);
