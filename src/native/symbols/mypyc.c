/*
 * A symbol is a prefix for its role, then a dotted name with `___` for each dot. That has only as
 * much of the module's name as tells it from those that were compiled with it:
 *
 *	CPyPy_shop___Cart___total		parses the arguments of shop.Cart.total, and calls
 *	CPyDef_shop___Cart___total		its body
 *	CPyDunder___len__shop___Cart		fills a slot of the type, and calls
 *shop.Cart.__len__ CPyDef_shop___items_Cart_gen___send	resumes the generator shop.Cart.items
 *	CPyDef_shop___key_sort_obj_____call__	the body of shop.sort.key, a nested function
 */
#include "native/symbols/mypyc.h"

#include <string.h>

#include "base/text.h"

#define BODY_PREFIX "CPyDef_"
#define DOT "___"
#define NO_DOT "___3_" /* three underscores that the name really has */

/* In the order in which they call each other. */
enum role {
	ROLE_SLOT,
	ROLE_WRAPPER,
	ROLE_ADAPTER,
	ROLE_BODY,
	ROLE_FAST_BODY,
};

static char *dotted(const char *symbol)
{
	char *name = xmalloc(strlen(symbol) + 1), *out = name;

	while (*symbol) {
		if (text_after(symbol, NO_DOT)) {
			out = stpcpy(out, DOT);
			symbol += strlen(NO_DOT);
		} else if (text_after(symbol, DOT) && out > name && out[-1] != '.') {
			*out++ = '.';
			symbol += strlen(DOT);
		} else {
			*out++ = *symbol++;
		}
	}
	*out = '\0';
	return name;
}

static char *last_part(char *name)
{
	char *dot = strrchr(name, '.');

	return dot ? dot + 1 : name;
}

static char *slot_name(const char *symbol)
{
	static const char *const odd_ones[][2] = {{"am_send", "send"},
						  {"_RichCompare_", "__richcmp__"}};
	const char *end = text_after(symbol, "__") ? strstr(symbol + 2, "__") : NULL;
	autofree char *class = NULL;

	if (end) {
		class = dotted(end + 2);
		return xasprintf("%s.%.*s", class, (int)(end + 2 - symbol), symbol);
	}
	for (size_t i = 0; i < ARRAY_SIZE(odd_ones); i++) {
		if ((end = text_after(symbol, odd_ones[i][0]))) {
			class = dotted(end);
			return xasprintf("%s.%s", class, odd_ones[i][1]);
		}
	}
	return NULL;
}

static bool cut_end(char *text, const char *end)
{
	bool has_it = text_ends_with(text, end) && strlen(text) > strlen(end);

	if (has_it)
		text[strlen(text) - strlen(end)] = '\0';
	return has_it;
}

/* Takes off what marks one of the several functions that a name can have. */
static enum role cut_marks(char *part)
{
	static const char *const marks[] = {"__mypyc_fast_", "__mypyc_setter__",
					    "__mypyc_undecorated__"};
	enum role role = text_after(part, marks[0]) ? ROLE_FAST_BODY : ROLE_BODY;
	char *base = NULL;

	for (size_t i = 0; i < ARRAY_SIZE(marks); i++) {
		const char *rest = text_after(part, marks[i]);

		if (rest)
			memmove(part, rest, strlen(rest) + 1);
	}

	/* `total__Base_glue` fits an override to the signature in Base. */
	for (char *at = part; text_ends_with(part, "_glue") && *at && (at = strstr(at + 1, "__"));)
		base = at;
	if (base)
		*base = '\0';
	return base ? ROLE_ADAPTER : role;
}

/* How much at the end of `flat` stands for this scope, which as `Cart.total` is `_total_Cart`. */
static size_t scope_length(const char *flat, char *scope)
{
	char *function = last_part(scope);
	autofree char *end = function == scope ? xasprintf("_%s", scope)
					       : xasprintf("_%s_%.*s", function,
							   (int)(function - 1 - scope), scope);

	return text_ends_with(flat, end) && strlen(flat) > strlen(end) ? strlen(end) : 0;
}

/*
 * A class that stands for a function is named after it and its scopes, from the inside out, with
 * mere underscores between. Only the module's other functions and classes tell where those start.
 */
static char *unflatten(char *class, const symtab *symbols)
{
	char *flat = last_part(class);
	int module = (int)(flat - class);
	autofree char *best = NULL;
	size_t longest = 0;

	array_each(symbol, symbols) {
		const char *body = text_after(symbol->name, BODY_PREFIX);
		autofree char *name = body && (!module || *body == *class) ? dotted(body) : NULL;
		size_t length;

		if (!name || strncmp(name, class, module) != 0)
			continue;
		if (strcmp(name, class) == 0)
			return TAKE_PTR(name);
		length = scope_length(flat, name + module);
		if (length > longest) {
			longest = length;
			free(best);
			best = TAKE_PTR(name);
		}
	}
	if (!best)
		return xstrdup(class);
	return xasprintf("%s.%.*s", best, (int)(strlen(flat) - longest), flat);
}

/* Generators, coroutines and nested or decorated functions are methods of such a class. */
static char *function_name(char *name, const symtab *symbols, enum role *role)
{
	char *method = last_part(name);
	autofree char *class = xstrndup(name, method - name);

	if (cut_end(class, "_gen.")) {
		*role = strcmp(method, "__mypyc_generator_helper__") ? ROLE_ADAPTER : ROLE_BODY;
		return unflatten(class, symbols);
	}
	if (strcmp(method, "__call__") == 0 && cut_end(class, "_obj."))
		return unflatten(class, symbols);
	*role = cut_marks(method);
	return xstrdup(name);
}

/* The length of the longest end of the module's name that starts this name, or 0. */
static size_t overlap(const char *module, const char *name)
{
	for (const char *end = module; *end; end += *end == '.') {
		const char *rest = text_after(name, end);

		if (rest && *rest == '.')
			return strlen(end);
		end = strchrnul(end, '.');
	}
	return 0;
}

/* What the name lacks of its module's, going by the functions that set modules up; or NULL. */
static char *missing_start(const char *name, const symtab *symbols, const char *prefix)
{
	autofree char *best = NULL;
	size_t longest = 0, modules = 0;

	array_each(symbol, symbols) {
		const char *rest = text_after(symbol->name, prefix);
		autofree char *module = rest && !strchr(rest, '.') ? dotted(rest) : NULL;
		size_t length = module ? overlap(module, name) : 0;

		if (!module || (best && strcmp(module, best) == 0))
			continue;
		if (!modules++ || length > longest ||
		    (length == longest && strlen(module) == length)) {
			longest = length;
			free(best);
			best = TAKE_PTR(module);
		}
	}
	if (longest)
		return xstrndup(best, strlen(best) - longest);
	return modules == 1 ? xasprintf("%s.", best) : NULL;
}

bool mypyc_name(const char *symbol, const symtab *others, struct readable_name *ret)
{
	const char *slot = text_after(symbol, "CPyDunder_"),
		   *body = text_after(symbol, BODY_PREFIX);
	const char *rest = body ?: text_after(symbol, "CPyPy_"), *shown;
	autofree char *whole = slot ? slot_name(slot) : rest && *rest ? dotted(rest) : NULL;
	autofree char *name = NULL, *start = NULL;
	enum role role = ROLE_BODY;
	char *last;

	if (!whole)
		return false;
	name = function_name(whole, others, &role);
	start = missing_start(name, others, "CPyInit_") ?: missing_start(name, others, "PyInit_");
	shown = last = last_part(name);
	if (strcmp(last, "__top_level__") == 0)
		shown = "<module>";
	else if (text_after(last, "__mypyc_lambda__"))
		shown = "<lambda>";

	ret->text = xasprintf("%s%.*s%s", start ?: "", (int)(last - name), name, shown);
	ret->stage = slot ? ROLE_SLOT : body ? role : ROLE_WRAPPER;
	return true;
}
