/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* The old names of what is in runtimes.h. */
#pragma once

#include "runtimes.h"

#define implementation runtime_build
#define IMPLEMENTATION_CPYTHON RUNTIME_CPYTHON
#define IMPLEMENTATION_PYPY RUNTIME_PYPY
