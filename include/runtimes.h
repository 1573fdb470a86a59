/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* The runtimes whose frames the kernel can walk, and what it is told of each build. */
#pragma once

#include "cpython.h"
#include "pypy.h"

enum runtime_kind {
	RUNTIME_CPYTHON,
	RUNTIME_PYPY,
	RUNTIME_COUNT,
};

/* One interpreter file. */
struct runtime_build {
	union {
		__u64 header; /* with which each starts */
		struct cpython cpython;
		struct pypy pypy;
	};
	__u64 kind; /* an enum runtime_kind */
};
