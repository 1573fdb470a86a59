/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
#pragma once

#include "runtimes/pypy/walk.h"

/* Sets the flags from which the daemon tells the thread's phase, once its frames are walked. */
void note_phase(const struct pypy_walk *walk);
