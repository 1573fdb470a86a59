/* How a PyPy's guards keep their resume data. */
#pragma once

#include "pypy.h"
#include "runtime/pypy/rpython.h"

bool pypy_find_resume_layout(const struct rpython *program, struct pypy *pypy);
