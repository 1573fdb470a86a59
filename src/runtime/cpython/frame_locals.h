/* The local variables of a frame, for `dump --locals`. */
#pragma once

#include "base/interner.h"
#include "runtime/cpython/target.h"

/* Reads those of the frame at an address into a table; see runtime/variables.h. */
uint32_t locals_read(struct target *target, uint64_t frame, struct interner *table);
