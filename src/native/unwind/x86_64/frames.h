/* How frames are laid out: a call pushes its return address, and the callee may then push rbp. */
#pragma once

#include "native/unwind/arch.h"

#define RETURN_ADDRESS term_load(term_at(BASE_CFA, -8))

/* The rule that gives the caller's sp and pc, and nothing else yet. */
struct rule rule_with_cfa(struct term cfa);
