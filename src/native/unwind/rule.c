#include "native/unwind/rule.h"

#include <assert.h>
#include <string.h>

static_assert(sizeof(struct term) == 12, "terms are compared and hashed as bytes");

struct term term_at(unsigned base, int64_t offset)
{
	return term_plus((struct term){.base = base}, offset);
}

struct term term_plus(struct term term, int64_t constant)
{
	int32_t *last = term.loaded ? &term.addend : &term.offset;

	if (!term_is_known(term) || __builtin_add_overflow(*last, constant, last))
		return TERM_UNKNOWN;
	return term;
}

struct term term_sum(struct term a, struct term b)
{
	if (term_is_constant(a))
		return term_plus(b, a.offset);
	if (term_is_constant(b))
		return term_plus(a, b.offset);
	if (a.loaded || b.loaded || a.scale || b.base != BASE_ZERO || !term_is_known(a))
		return TERM_UNKNOWN;
	a.index = b.index;
	a.scale = b.scale;
	return term_plus(a, b.offset);
}

struct term term_times(struct term term, int64_t factor)
{
	struct term product = {.base = BASE_ZERO, .index = term.base, .scale = factor};

	if (term.base >= REGISTER_COUNT || term.loaded || term.scale || factor < 1 ||
	    factor > UINT8_MAX)
		return TERM_UNKNOWN;
	return term_plus(product, term.offset * factor);
}

struct term term_load(struct term address)
{
	if (!term_is_known(address) || address.loaded)
		return TERM_UNKNOWN;
	address.loaded = true;
	return address;
}

bool term_is_known(struct term term)
{
	return term.base != BASE_UNKNOWN;
}

bool term_is_constant(struct term term)
{
	return term.base == BASE_ZERO && !term.scale && !term.loaded;
}

bool term_equal(struct term a, struct term b)
{
	return memcmp(&a, &b, sizeof(a)) == 0;
}

bool term_difference(struct term a, struct term b, int64_t *difference)
{
	*difference = a.loaded ? (int64_t)a.addend - b.addend : (int64_t)a.offset - b.offset;
	return term_is_known(a) && term_equal(a, term_plus(b, *difference));
}

void rule_restore(struct rule *rule, unsigned number, struct term value)
{
	if (!term_equal(value, term_at(number == REGISTER_SP ? BASE_CFA : number, 0)))
		rule->saved[rule->count++] = (struct saved_register){number, value};
}

struct term rule_value(const struct rule *rule, unsigned number)
{
	for (const struct saved_register *each = rule->saved; each < rule->saved + rule->count;
	     each++)
		if (each->number == number)
			return each->value;
	return TERM_UNKNOWN;
}

size_t rule_size(const struct rule *rule)
{
	return offsetof(struct rule, saved) + rule->count * sizeof(rule->saved[0]);
}
