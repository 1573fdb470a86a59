/* DWARF expressions, reduced to terms once so that no sample has to interpret one. */
#pragma once

#include <elfutils/libdw.h>

#include "native/unwind/rule.h"

#define MAX_EXPRESSION_SIZE 256 /* in bytes */

/* What the expression computes when the pc is at `address`. */
struct term expression_value(const Dwarf_Op *ops, size_t count, uint64_t address);

/* What lies in the place that the expression describes. */
struct term expression_contents(const Dwarf_Op *ops, size_t count, uint64_t address);
