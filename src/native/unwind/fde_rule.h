/* Has libdw run an FDE's program. */
#pragma once

#include "native/unwind/fde.h"
#include "native/unwind/rule.h"

/* The rule at an address within the FDE; false if the program is faulty or has no compact form. */
bool fde_rule(const struct fde *fde, uint64_t address, struct rule *rule);
