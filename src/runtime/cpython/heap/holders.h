/* Finding a heap's containers, and for each the path by which a programmer knows it. */
#pragma once

#include "runtime/cpython/target.h"
#include "runtime/tally.h"

#define HOLDERS_BUDGET (UINT64_C(1) << 26)

/* Adds the lengths of those within reach of the modules, and of the frames of threads and tasks. */
void holders_measure(struct target *target, struct tally *tally);
