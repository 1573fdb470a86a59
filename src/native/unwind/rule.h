/* The compact form that rules from every source are brought into. */
#pragma once

#include <stddef.h>

#include "arch/arch.h"

/* What a term can be based on, besides a register. */
enum {
	BASE_CFA = REGISTER_COUNT, /* the canonical frame address: sp before the call */
	BASE_ZERO,
	BASE_UNKNOWN,
};

/*
 * A value in terms of the current registers: `base + index * scale + offset`, or, if `loaded`,
 * the word at that address plus `addend`. That is enough for OpenSSL's most intricate frames.
 */
struct term {
	uint8_t base, index, scale;
	bool loaded;
	int32_t offset, addend;
};

#define TERM_UNKNOWN ((struct term){.base = BASE_UNKNOWN})
#define PUSHED_RETURN_ADDRESS term_load(term_at(BASE_CFA, -8))

/* Each of these gives an unknown term where the result has no such form. */
struct term term_at(unsigned base, int64_t offset);
struct term term_plus(struct term term, int64_t constant);
struct term term_sum(struct term a, struct term b);
struct term term_times(struct term term, int64_t factor);
struct term term_load(struct term address);

bool term_is_known(struct term term);
bool term_is_constant(struct term term);
bool term_equal(struct term a, struct term b);

/* Whether a - b is the same whatever the registers hold, and what it is. */
bool term_difference(struct term a, struct term b, int64_t *difference);

enum rule_kind {
	RULE_NONE,
	RULE_STALE, /* the file is no longer what the process mapped */
	RULE_ROOT,  /* there is no caller */
	RULE_STEP,
};

/* The caller's registers. Its sp is the CFA and the others are unchanged, unless listed. */
struct rule {
	uint8_t kind;
	bool interrupts;  /* the frame above made no call: its pc is exact, its stack anywhere */
	bool may_be_root; /* the code changes stacks: where the rule fails, this stack ends */
	uint8_t count;
	struct term cfa;
	struct saved_register {
		uint32_t number;
		struct term value;
	} saved[REGISTER_COUNT];
};

/* Lists a register, unless the value goes without saying. At most once for each. */
void rule_restore(struct rule *rule, unsigned number, struct term value);

/* What is listed for a register, or an unknown term. */
struct term rule_value(const struct rule *rule, unsigned number);

/* The bytes in use, which are all that a cache keeps. */
size_t rule_size(const struct rule *rule);
