/* How frames are laid out: a call pushes its return address, and the callee may then push rbp. */
#pragma once

#include "native/unwind/arch.h"

/* The rule that gives the caller's sp and pc, and nothing else yet. */
struct rule rule_with_cfa(struct term cfa);
