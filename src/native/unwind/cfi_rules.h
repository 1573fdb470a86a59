/*
 * What the unwinder asks of a file. An answer lasts until the same question is next asked, or until
 * cfi_trim().
 */
#pragma once

#include "native/unwind/cfi.h"
#include "native/unwind/rule.h"

/* The rule that the file states for this address, or that is known for the code there. */
const struct rule *cfi_rule(struct cfi *cfi, uint64_t address);

/* See arch_infer_rule(). What this leads to is a guess until it has been verified. */
const struct rule *cfi_inferred_rule(struct cfi *cfi, uint64_t pc, bool in_call);

/* See arch_call_targets(). */
struct span cfi_call_targets(struct cfi *cfi, uint64_t return_address);
