/*
 * From a scope to its container. Every engine leaves a supervisor among a container's
 * ancestors, conmon or a containerd shim, which leads to the engine's files wherever they are and
 * in whatever mount namespace. So there is nothing to configure, and no socket to trust.
 */
#pragma once

#include "process/container/cgroup.h"
#include "process/container/storage.h"
#include "scope.h"

/*
 * Fills in what can be found. The container's ID is that from its cgroups, or NULL; the supervisor
 * may put another in its place. With no ID afterwards, the scope is no container.
 * A helper does the work.
 */
void engine_identify(storage_list *seen, const cgroup_list *cgroups,
		     const struct outer_ancestor outer_ancestors[static MAX_OUTER_ANCESTORS],
		     struct container *container);
