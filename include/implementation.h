/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* An interpreter file as the kernel knows it: which walker reads it, and what that one needs. */
#pragma once

#include "cpython.h"
#include "pypy.h"

enum implementation_kind {
	IMPLEMENTATION_CPYTHON,
	IMPLEMENTATION_PYPY,
};

struct implementation {
	union {
		__u64 header; /* with which both start */
		struct cpython cpython;
		struct pypy pypy;
	};
	__u64 kind;
};
