#include "native/symbols/demangle.h"

#include <ctype.h>
#include <setjmp.h>
#include <string.h>

#include "base/alloc.h"
#include "base/text.h"
#include "base/units.h"

/* The rest of libiberty has an xmemdup() of its own, and the demanglers need none of it. */
#define LIBIBERTY_H
#include <libiberty/demangle.h>

#define MAX_EXPANSION KIB(64)
#define COMFORTABLE_LENGTH 160

struct output {
	jmp_buf full;
	size_t length;
	char text[MAX_EXPANSION];
};

typedef int demangler(const char *symbol, int options, demangle_callbackref append, void *output);

/* Back-references let a short symbol stand for terabytes, and there is no other way to stop. */
static void append(const char *text, size_t length, void *context)
{
	struct output *output = context;

	if (length >= sizeof(output->text) - output->length)
		longjmp(output->full, 1);
	if (length)
		memcpy(output->text + output->length, text, length);
	output->length += length;
	output->text[output->length] = '\0';
}

static bool run(demangler *function, const char *symbol, struct output *output)
{
	output->length = 0;
	if (setjmp(output->full))
		return false;
	return function(symbol, DMGL_NO_OPTS, append, output) && output->length;
}

/* Whether a bracket here opens a name's arguments, unlike in `operator()` or `<T as Trait>`. */
static bool follows_name(const char *start, const char *at)
{
	static const char keyword[] = "operator";
	size_t length = sizeof(keyword) - 1;

	if ((size_t)(at - start) >= length && memcmp(at - length, keyword, length) == 0)
		return false;
	return at > start && (isalnum((unsigned char)at[-1]) || strchr("_>)]", at[-1]));
}

/* What follows the bracket that closes the one here, or NULL. */
static const char *skip_brackets(const char *at, const char brackets[static 2])
{
	for (size_t depth = 0; *at; at++) {
		if (*at == brackets[0])
			depth++;
		else if (*at == brackets[1] && at[-1] != '-' && !--depth)
			return at + 1;
	}
	return NULL;
}

/* Drops the bracketed text that follows a name, starts with `opening` and precedes `sequel`. */
static void drop_brackets(char *text, const char *opening, const char brackets[static 2],
			  const char *sequel)
{
	const char *in = text;
	char *out = text;

	while (*in) {
		if (text_after(in, opening) && follows_name(text, out)) {
			const char *end = skip_brackets(in, brackets);

			if (!end)
				break;
			if (text_after(end, sequel)) {
				in = end;
				continue;
			}
		}
		*out++ = *in++;
	}
	memmove(out, in, strlen(in) + 1);
}

char *demangle(const char *symbol)
{
	autofree struct output *output = NULL;

	if (!text_after(symbol, "_Z") && !text_after(symbol, "_R"))
		return NULL;

	/* Rust goes first, since its older symbols are also valid C++. */
	output = xmalloc(sizeof(*output));
	if (!run(rust_demangle_callback, symbol, output) &&
	    !run(cplus_demangle_v3_callback, symbol, output))
		return NULL;

	/* libiberty leaves the parameters of a function that encloses this one. */
	drop_brackets(output->text, "[abi:", "[]", "");
	drop_brackets(output->text, "(", "()", "::");
	drop_brackets(output->text, "(", "()", " const::");
	if (strlen(output->text) > COMFORTABLE_LENGTH) {
		drop_brackets(output->text, "::<", "<>", "");
		drop_brackets(output->text, "<", "<>", "");
	}
	return xstrdup(output->text);
}
