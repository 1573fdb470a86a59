/* Which containers, units and cgroups the user has asked for. They add up. */
#pragma once

#include <regex.h>
#include <stdbool.h>

#include "base/array.h"

#define SHORT_ID_DIGITS 12

struct container_pattern {
	char *text;
	regex_t *regex;
};

/* A zeroed one is empty. */
struct selector {
	ARRAY(struct container_pattern) containers;
	ARRAY(char *) units;
	ARRAY(char *) cgroups; /* with a slash at the start and none at the end; "" is the root */
};

/*
 * Each adds a list, split at commas outside braces and brackets, and returns NULL or what the list
 * should have been. Containers are names, IDs or POSIX extended patterns. Units may hold shell
 * wildcards, and are services unless they say otherwise.
 */
const char *selector_add_containers(struct selector *selector, const char *list);
const char *selector_add_units(struct selector *selector, const char *list);
const char *selector_add_cgroups(struct selector *selector, const char *list);

struct selector selector_copy(const struct selector *selector);
bool selector_is_empty(const struct selector *selector);
void selector_clear(struct selector *selector);

/* Whether any container or unit that was added matches these labels, of which any may be NULL. */
bool selector_matches(const struct selector *selector, const char *container, const char *id,
		      const char *pod, const char *namespace, const char *unit);

/* Whether the cgroup is, or lies below, one that was added or that of a unit that was. */
bool selector_matches_cgroup(const struct selector *selector, const char *path);
