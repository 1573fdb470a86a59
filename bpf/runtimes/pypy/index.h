/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* The map that holds the walker's index. Apart from the rest, which is also plain C. */
#pragma once

#include "lib/map.h"
#include "runtimes/pypy/walk.h"

DEFINE_LARGE_ARRAY(pypy_indexes, struct pypy_index, 1);
