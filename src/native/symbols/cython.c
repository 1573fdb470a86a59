/*
 * A symbol is a prefix for its role, then each enclosing scope as a length, a name and `_`, then
 * the function's name. Before that stands a counter, except in cdef functions and where it is 0:
 *
 *	__pyx_pw_4shop_4Cart_3total	parses the arguments of shop.Cart.total, and calls
 *	__pyx_pf_4shop_4Cart_2total	its body, which for a cpdef function calls
 *	__pyx_f_4shop_4Cart_total
 *	__pyx_gb_4shop_4Cart_4generator	the body of a generator or coroutine
 */
#include "native/symbols/cython.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "base/memstream.h"
#include "base/text.h"

#define WRAPPER_PREFIX "__pyx_pw_"

enum role {
	ROLE_WRAPPER,
	ROLE_BODY,
	ROLE_CDEF,
	ROLE_GENERATOR,
	ROLE_COUNT,
};

static const char *const prefixes[ROLE_COUNT] = {
	[ROLE_WRAPPER] = WRAPPER_PREFIX,
	[ROLE_BODY] = "__pyx_pf_",
	[ROLE_CDEF] = "__pyx_f_",
	[ROLE_GENERATOR] = "__pyx_gb_",
};

/* The name in the wrapper with these scopes and this counter, and all that follows; or NULL. */
static const char *find_wrapper(const symtab *symbols, const char *scopes, const char *scopes_end,
				unsigned long counter)
{
	autofree char *start =
		xasprintf(WRAPPER_PREFIX "%.*s%lu", (int)(scopes_end - scopes), scopes, counter);

	array_each(symbol, symbols) {
		const char *found = strstr(symbol->name, start);

		if (found && !isdigit((unsigned char)found[strlen(start)]))
			return found + strlen(start);
	}
	return NULL;
}

/* What follows the scope that the text starts with, or NULL if it can't be one. */
static const char *skip_scope(const char *text)
{
	const char *name = text + strspn(text, DIGITS);
	size_t length = name > text ? strtoul(text, NULL, 10) : 0;

	if (!length || length >= strlen(name) || name[length] != '_' || !name[length + 1])
		return NULL;
	return name + length + 1;
}

/* `4cart_total` may also be the function cart_total, with the counter 4. */
static bool is_scope(enum role role, const symtab *symbols, const char *scopes, const char *next)
{
	const char *first;

	if (role == ROLE_CDEF || isdigit((unsigned char)*next))
		return true;
	first = role == ROLE_BODY ? find_wrapper(symbols, scopes, next, 1) : NULL;
	return first && text_after(first, next);
}

/* A function with fused types has a copy for each, such as `__pyx_fuse_0_1__pyx_f_...`. */
static const char *skip_fused(const char *symbol)
{
	const char *rest = text_after(symbol, "__pyx_fuse_");

	return rest ? strstr(rest, "__pyx_") ?: symbol : symbol;
}

/* In a symbol, the name is followed by parameters in C++, and may be by `.cold` and the like. */
static int wrapper_name_length(const char *name)
{
	const char *parameters = strstr(name, "P7_object");

	return (int)(parameters ? (size_t)(parameters - name) : strcspn(name, "."));
}

bool cython_name(const char *symbol, const symtab *others, struct readable_name *ret)
{
	const char *scopes = NULL, *at, *next, *name;
	enum role role;
	size_t size;
	FILE *out;

	for (role = 0; role < ROLE_COUNT; role++)
		if ((scopes = text_after(skip_fused(symbol), prefixes[role])))
			break;
	if (!scopes || !skip_scope(scopes))
		return false;

	out = memstream_open(&ret->text, &size);
	for (at = scopes; (next = skip_scope(at)); at = next) {
		if (at != scopes && !is_scope(role, others, scopes, next))
			break;
		name = at + strspn(at, DIGITS);
		fprintf(out, "%.*s.", (int)(next - 1 - name), name);
	}

	/* A generator's body is numbered right after its wrapper, which knows the name. */
	name = role == ROLE_GENERATOR ? find_wrapper(others, scopes, at, strtoul(at, NULL, 10) - 1)
				      : NULL;
	if (name)
		fprintf(out, "%.*s", wrapper_name_length(name), name);
	else
		fputs(at + strspn(at, DIGITS), out);
	fclose(out);
	ret->stage = role;
	return true;
}
