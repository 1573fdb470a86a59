/* What the path of a cgroup says about the processes in it. */
#pragma once

#include "base/array.h"
#include "base/cursor.h"

#define CONTAINER_ID_DIGITS 64

/* One process's cgroups, without repeats. A path has no slash at its end, so the root is "". */
typedef ARRAY(char *) cgroup_list;

/* From the names that follow a struct scope_record. A path that was cut short is left out. */
cgroup_list cgroups_parse(struct cursor names);
void cgroups_clear(cgroup_list *cgroups);

/* The innermost systemd unit that isn't a slice, to free, or NULL. */
char *cgroups_unit(const cgroup_list *cgroups);

/* The ID of the innermost container, to free, or NULL. */
char *cgroups_container_id(const cgroup_list *cgroups);

/* Whether one lies in the cgroup that a runtime was given, as a path or as `slice:prefix:name`. */
bool cgroups_lie_in(const cgroup_list *cgroups, const char *runtime_path);
