#include "process/container/selector.h"

#include <fnmatch.h>
#include <string.h>

#include "base/text.h"
#include "base/text_file.h"

#define MAX_ITEMS 1024
#define MAX_ITEM_BYTES 1024
#define MAX_PATTERN_STATES 20000

#define BETWEEN_PATHS ",\r\n"
#define BETWEEN_NAMES BETWEEN_PATHS " \t" /* which no name has */

/* What follows the bracket expression that starts here, as in `[]a,[:digit:]]`. */
static const char *skip_brackets(const char *text)
{
	text += text[1] == '^' ? 2 : 1;
	for (text += *text == ']'; *text && *text != ']'; text++) {
		const char *end = text_after(text, "[:") ? strstr(text + 2, ":]") : NULL;

		if (end)
			text = end + 1;
	}
	return text + (*text != '\0');
}

static const char *skip_atom(const char *text)
{
	if (*text == '[')
		return skip_brackets(text);
	if (*text == '{' && strchr(text, '}'))
		return strchr(text, '}') + 1;
	return text + (*text == '\\' && text[1] ? 2 : 1);
}

/*
 * Line ends separate too, so that `--containers "$(docker ps -q)"` works. A comma may stand at
 * either end, but two in a row have lost something between them.
 */
static const char *add_list(struct selector *selector, const char *list, const char *separators,
			    const char *expected,
			    const char *(*add)(struct selector *, const char *))
{
	const char *problem = expected;
	size_t commas = 0; /* since the last item */

	for (const char *end = list; *end; commas += *end == ',', list = end += *end != '\0') {
		autofree char *copy = NULL;
		const char *item;

		while (!strchr(separators, *end))
			end = skip_atom(end);
		copy = xstrndup(list, end - list);
		item = text_file_trim(copy);
		if (!*item)
			continue;
		if (TAKE(commas, 0) > 1)
			return expected;
		if (strlen(item) > MAX_ITEM_BYTES ||
		    selector->containers.count + selector->units.count + selector->cgroups.count >=
			    MAX_ITEMS)
			return "at most 1,024 names of at most 1,024 bytes each";
		problem = add(selector, item);
		if (problem)
			return problem;
	}
	return commas > 1 ? expected : problem;
}

/* regcomp() writes repeats out, so a few nested ones would take all memory. */
static bool is_too_large(const char *pattern)
{
	double states[MAX_ITEM_BYTES + 1] = {0}, last = 0; /* of each open group; of an operand */
	size_t depth = 0;

	for (const char *at = pattern; *at; at = skip_atom(at)) {
		if (*at == '(') {
			states[++depth] = last = 0;
		} else if (*at == '{' || *at == '+') {
			char *end;
			double least = *at == '+' ? 1 : (double)strtoul(at + 1, &end, 10);
			double most =
				*at == '{' && *end == ',' ? (double)strtoul(end + 1, NULL, 10) : 0;
			double more = last * (most > least ? most : least);

			states[depth] += more;
			last += more;
		} else if (*at != '*' && *at != '?') {
			last = *at == ')' && depth ? states[depth--] + 1 : 1;
			states[depth] += last;
		}
		if (states[depth] > MAX_PATTERN_STATES)
			return true;
	}
	return false;
}

static const char *add_container(struct selector *selector, const char *item)
{
	autofree regex_t *regex = xnew(regex_t);
	int status;

	item += item[0] == '/' && item[1]; /* as `docker inspect` writes names */
	if (is_too_large(item))
		return "a pattern with fewer or smaller {} repeats";
	status = regcomp(regex, item, REG_EXTENDED);
	if (status == REG_ESPACE)
		out_of_memory();
	if (status != 0)
		return "names, IDs or POSIX extended patterns, such as web-[0-9]+ or .*-worker";
	array_push(&selector->containers,
		   (struct container_pattern){xstrdup(item), TAKE_PTR(regex)});
	return NULL;
}

static const char *add_unit(struct selector *selector, const char *item)
{
	static const char *const endings[] = {".service", ".scope", ".slice", ".socket",
					      ".mount",	  ".swap",  "*"};
	const char *ending = ".service";

	if (strchr(item, '/'))
		return "units, such as gunicorn.service; for a path, use --cgroups";
	for (size_t i = 0; i < ARRAY_SIZE(endings); i++)
		if (text_ends_with(item, endings[i]))
			ending = "";
	array_push(&selector->units, xasprintf("%s%s", item, ending));
	return NULL;
}

static const char *add_cgroup(struct selector *selector, const char *item)
{
	const char *below = text_after(item, "/sys/fs/cgroup");
	autofree char *copy = xstrdup(below && (!*below || *below == '/') ? below : item);
	autofree char *path = xcalloc(strlen(copy) + 2, 1);
	char *end = path;

	for (char *rest = copy, *name; (name = strsep(&rest, "/"));) {
		if (strcmp(name, "..") == 0)
			return "cgroup paths without `..`, such as /system.slice";
		if (*name && strcmp(name, ".") != 0)
			end = stpcpy(stpcpy(end, "/"), name);
	}
	array_push(&selector->cgroups, TAKE_PTR(path));
	return NULL;
}

const char *selector_add_containers(struct selector *selector, const char *list)
{
	return add_list(selector, list, BETWEEN_NAMES,
			"containers separated by commas, such as web-1,db", add_container);
}

const char *selector_add_units(struct selector *selector, const char *list)
{
	return add_list(selector, list, BETWEEN_NAMES,
			"units separated by commas, such as gunicorn.service", add_unit);
}

const char *selector_add_cgroups(struct selector *selector, const char *list)
{
	return add_list(selector, list, BETWEEN_PATHS,
			"cgroup paths separated by commas, such as /system.slice", add_cgroup);
}

struct selector selector_copy(const struct selector *selector)
{
	struct selector copy = {};

	array_each(pattern, &selector->containers)
		add_container(&copy, pattern->text);
	array_each(unit, &selector->units)
		array_push(&copy.units, xstrdup(*unit));
	array_each(path, &selector->cgroups)
		array_push(&copy.cgroups, xstrdup(*path));
	return copy;
}

bool selector_is_empty(const struct selector *selector)
{
	return !selector->containers.count && !selector->units.count && !selector->cgroups.count;
}

void selector_clear(struct selector *selector)
{
	array_each(pattern, &selector->containers) {
		regfree(pattern->regex);
		free(pattern->regex);
		free(pattern->text);
	}
	array_free(&selector->containers);
	array_free_deep(&selector->units);
	array_free_deep(&selector->cgroups);
}

/* POSIX gives the longest match, so if any spans the name, this one does. */
static bool matches_name(const struct container_pattern *pattern, const char *name)
{
	regmatch_t match;

	return name && *name &&
	       (strcmp(pattern->text, name) == 0 ||
		(regexec(pattern->regex, name, 1, &match, 0) == 0 && match.rm_so == 0 &&
		 name[match.rm_eo] == '\0'));
}

static bool matches_id(const struct container_pattern *pattern, const char *id)
{
	return id &&
	       (strcmp(id, pattern->text) == 0 ||
		(strlen(pattern->text) >= SHORT_ID_DIGITS &&
		 strspn(id, "0123456789abcdef") == strlen(id) && text_after(id, pattern->text)));
}

bool selector_matches(const struct selector *selector, const char *container, const char *id,
		      const char *pod, const char *namespace, const char *unit)
{
	autofree char *whole = NULL;

	if (container && pod && *pod && namespace)
		whole = xasprintf("%s/%s/%s", namespace, pod, container);
	array_each(pattern, &selector->containers)
		if (matches_name(pattern, container) || matches_name(pattern, pod) ||
		    matches_name(pattern, whole) || matches_id(pattern, id))
			return true;
	array_each(pattern, &selector->units)
		if (unit && *unit && fnmatch(*pattern, unit, FNM_NOESCAPE) == 0)
			return true;
	return false;
}

bool selector_matches_cgroup(const struct selector *selector, const char *path)
{
	autofree char *copy = xstrdup(path);

	array_each(top, &selector->cgroups) {
		const char *rest = text_after(path, *top);

		if (rest && (!*rest || *rest == '/'))
			return true;
	}
	for (char *rest = copy, *name; (name = strsep(&rest, "/"));)
		if (strchr(name, '.') && selector_matches(selector, NULL, NULL, NULL, NULL, name))
			return true;
	return false;
}
