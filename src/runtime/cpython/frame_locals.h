/* The local variables of a frame. */
#pragma once

#include "base/interner.h"
#include "runtime/cpython/target.h"

typedef void variable_visitor(void *context, uint64_t name, uint64_t object);

/* Visits those of the frame at an address that are set. */
void locals_visit(struct target *target, uint64_t frame, variable_visitor *visit, void *context);

/* For `dump --locals`: reads them into a table; see runtime/variables.h. */
uint32_t locals_read(struct target *target, uint64_t frame, struct interner *table);
