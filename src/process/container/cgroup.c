#include "process/container/cgroup.h"

#include <string.h>

#include "base/text.h"

static void add_path(cgroup_list *cgroups, char *path)
{
	array_each(known, cgroups) {
		if (strcmp(*known, path) == 0) {
			free(path);
			return;
		}
	}
	array_push(cgroups, path);
}

cgroup_list cgroups_parse(struct cursor names)
{
	autofree char *path = NULL;
	cgroup_list cgroups = {};

	for (const char *name; (name = cursor_string(&names));) {
		autofree char *below = TAKE_PTR(path) ?: xstrdup("");

		if (*name)
			path = xasprintf("/%s%s", name, below);
		else
			add_path(&cgroups, TAKE_PTR(below));
	}
	return cgroups;
}

void cgroups_clear(cgroup_list *cgroups)
{
	array_free_deep(cgroups);
}

/* What `pick` makes of the deepest name, in any hierarchy, that it makes anything of. */
static char *find_innermost(const cgroup_list *cgroups, char *(*pick)(const char *name))
{
	char *found = NULL;
	size_t found_at = 0;

	array_each(path, cgroups) {
		autofree char *copy = xstrdup(*path);
		char *rest = copy, *name, *picked;

		for (size_t depth = 1; (name = strsep(&rest, "/")); depth++) {
			if (depth > found_at && (picked = pick(name))) {
				free(TAKE(found, picked));
				found_at = depth;
			}
		}
	}
	return found;
}

static char *unit_of(const char *name)
{
	static const char *const endings[] = {".service", ".scope", ".socket", ".mount", ".swap"};

	/* systemd puts `_` before a name that could clash with one of the kernel's files. */
	for (size_t i = 0; i < ARRAY_SIZE(endings); i++)
		if (text_ends_with(name, endings[i]))
			return xstrdup(name + (*name == '_'));
	return NULL;
}

/* `ID`, `docker-ID.scope`, `crio-ID`, `pod.slice:cri-containerd:ID` and the like. */
static char *container_id_of(const char *name)
{
	size_t length = strlen(name) - (text_ends_with(name, ".scope") ? strlen(".scope") : 0);
	const char *id;

	/* A supervisor's cgroup is named after its container, and lies beside it. */
	if (length < CONTAINER_ID_DIGITS || strstr(name, "conmon-"))
		return NULL;
	id = name + length - CONTAINER_ID_DIGITS;
	if (strspn(id, "0123456789abcdef") != CONTAINER_ID_DIGITS ||
	    (id > name && !strchr("-:", id[-1])))
		return NULL;
	return xstrndup(id, CONTAINER_ID_DIGITS);
}

char *cgroups_container_id(const cgroup_list *cgroups)
{
	return find_innermost(cgroups, container_id_of);
}

/*
 * On cgroup v1 a process enters its container one hierarchy at a time, and in the others is still
 * in its supervisor's unit. So the paths that name the container come first.
 */
char *cgroups_unit(const cgroup_list *cgroups)
{
	autofree char *id = cgroups_container_id(cgroups);
	autoarray cgroup_list of_container = {};

	array_each(path, cgroups) {
		autofree char *own = cgroups_container_id(&(cgroup_list){path, 1, 1});

		if (own && id && strcmp(own, id) == 0)
			array_push(&of_container, *path);
	}
	return find_innermost(&of_container, unit_of) ?: find_innermost(cgroups, unit_of);
}

/* Only the end counts: the path may be relative, or start in another cgroup namespace. */
static char *ending_of(const char *runtime_path)
{
	const char *prefix = strchr(runtime_path, ':'), *name = strrchr(runtime_path, ':');

	if (prefix == name || strchr(runtime_path, '/'))
		return xasprintf("/%s/", runtime_path + (*runtime_path == '/'));
	return xasprintf("/%.*s-%s.scope/", (int)(name - prefix - 1), prefix + 1, name + 1);
}

bool cgroups_lie_in(const cgroup_list *cgroups, const char *runtime_path)
{
	autofree char *ending = ending_of(runtime_path);

	array_each(path, cgroups) {
		autofree char *closed = xasprintf("%s/", *path);

		if (strstr(closed, ending))
			return true;
	}
	return false;
}
