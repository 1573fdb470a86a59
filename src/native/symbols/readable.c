#include "native/symbols/readable.h"

#include <ctype.h>
#include <string.h>

#include "native/symbols/cython.h"
#include "native/symbols/demangle.h"
#include "native/symbols/mypyc.h"
#include "native/symbols/numba.h"

#define MAX_SYMBOL_LENGTH 16384

/* Cuts off one `.word` or `.word.123`. */
static bool cut_suffix(char *symbol, const char *suffix)
{
	size_t end = strlen(symbol), digits = end, length = strlen(suffix);

	while (digits && isdigit((unsigned char)symbol[digits - 1]))
		digits--;
	if (digits && digits < end && symbol[digits - 1] == '.')
		end = digits - 1;
	if (end <= length || memcmp(symbol + end - length, suffix, length) != 0)
		return false;
	symbol[end - length] = '\0';
	return true;
}

/*
 * Cuts off what compilers append to their copies and pieces of a function, and only that: in Go,
 * dots are part of the name. Returns whether this is a piece that the function's head calls.
 */
static bool cut_suffixes(char *symbol)
{
	static const char *const suffixes[] = {
		".cold",       ".isra", ".constprop", ".lto_priv",    ".llvm",
		".localalias", ".abi0", ".__uniq",    ".specialized",
	};
	bool is_part = false, again = true;

	while (again) {
		again = cut_suffix(symbol, ".part");
		is_part |= again;
		for (size_t i = 0; i < ARRAY_SIZE(suffixes); i++)
			again |= cut_suffix(symbol, suffixes[i]);
	}
	return is_part;
}

struct readable_name readable_name(const char *symbol, const symtab *others)
{
	autofree char *bare = xstrndup(symbol, MAX_SYMBOL_LENGTH);
	autofree char *plain = NULL;
	struct readable_name name = {};
	bool is_part;

	/* A version, as in `memcpy@@GLIBC_2.14`. */
	if (bare[0])
		*strchrnul(bare + 1, '@') = '\0';
	is_part = cut_suffixes(bare);

	if (!numba_name(bare, &name) && !mypyc_name(bare, others, &name)) {
		/* Cython's output may have been compiled as C++. */
		plain = demangle(bare) ?: TAKE_PTR(bare);
		if (!cython_name(plain, others, &name))
			name.text = TAKE_PTR(plain);
	}
	name.stage = 2 * name.stage + is_part;
	return name;
}
