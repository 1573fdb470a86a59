/*
 * From an enclosure to its container. Every engine leaves a supervisor among a container's
 * ancestors, conmon or a containerd shim, which leads to the engine's files wherever they are and
 * in whatever mount namespace. So there is nothing to configure, and no socket to trust.
 */
#pragma once

#include "enclosure.h"
#include "process/container/cgroup.h"
#include "process/container/storage.h"

/*
 * Fills in what can be found. The container's ID is that from its cgroups, or NULL; the supervisor
 * may put another in its place. With no ID afterwards, the enclosure is no container.
 * A helper does the work.
 */
void engine_identify(storage_list *seen, const cgroup_list *cgroups,
		     const struct outsider outsiders[static MAX_OUTSIDERS],
		     struct container *container);
