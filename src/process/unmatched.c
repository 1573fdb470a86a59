#include "process/unmatched.h"

#include <string.h>

#include "base/log.h"

#define MAX_LISTED 20

static char *container_name(const struct scope *scope)
{
	const struct container *container = &scope->container;

	if (container->name && container->pod && container->namespace)
		return xasprintf("%s/%s/%s", container->namespace, container->pod, container->name);
	if (container->name)
		return xstrdup(container->name);
	return container->id ? xstrndup(container->id, SHORT_ID_DIGITS) : NULL;
}

static char *unit_name(const struct scope *scope)
{
	return scope->unit ? xstrdup(scope->unit) : NULL;
}

static char *cgroup_name(const struct scope *scope)
{
	const char *longest = "/";

	array_each(path, &scope->cgroups)
		if (strlen(*path) > strlen(longest))
			longest = *path;
	return xstrdup(longest);
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

static char *list_running(const struct scope *table, char *(*name_of)(const struct scope *))
{
	ARRAY(char *) names = {};
	autofree char *list = NULL;
	size_t count = 0;

	for (; table; table = table->hh.next) {
		char *name = name_of(table);

		if (name)
			array_push(&names, name);
	}
	array_sort(&names, compare_names);
	array_each(name, &names) {
		if ((name == names.items || strcmp(name[-1], *name) != 0) && count++ < MAX_LISTED) {
			autofree char *start = list;

			list = start ? xasprintf("%s, %s", start, *name) : xstrdup(*name);
		}
	}
	array_free_deep(&names);
	if (count > MAX_LISTED)
		return xasprintf("%s and %zu more", list, count - MAX_LISTED);
	return TAKE_PTR(list) ?: xstrdup("none");
}

static void warn_unless_matched(const struct selector *part, const char *kind, const char *text,
				const struct scope *table, char *(*name_of)(const struct scope *))
{
	autofree char *running = NULL;

	for (const struct scope *scope = table; scope; scope = scope->hh.next)
		if (scope_matches(scope, part))
			return;
	running = list_running(table, name_of);
	log_warning(
		"no running %s matches '%s'; one that starts later will be profiled. Running: %s",
		kind, text, running);
}

void warn_of_unmatched(const struct selector *selector, const struct scope *table)
{
	array_each(pattern, &selector->containers)
		warn_unless_matched(&(struct selector){.containers = {pattern, 1, 1}}, "container",
				    pattern->text, table, container_name);
	array_each(unit, &selector->units)
		warn_unless_matched(&(struct selector){.units = {unit, 1, 1}}, "unit", *unit, table,
				    unit_name);
	array_each(path, &selector->cgroups)
		warn_unless_matched(&(struct selector){.cgroups = {path, 1, 1}}, "cgroup", *path,
				    table, cgroup_name);
}
