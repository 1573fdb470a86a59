#include "process/container_cache.h"

#include <string.h>

#include "base/units.h"

/* On cgroup v1, a container starts by passing through one scope for each hierarchy. */
#define ONE_START_NS (100 * NS_PER_MS)

void namer_clear(struct namer *namer)
{
	storages_clear(&namer->storages);
	container_clear(&namer->latest);
}

static bool take_name(struct container *container, const struct container *known)
{
	if (!container->id || !known->name || strcmp(known->id, container->id) != 0)
		return false;
	container_clear(container);
	*container = container_copy(known);
	return true;
}

void namer_identify(struct namer *namer, const struct scope *table, struct scope *scope)
{
	struct container *container = &scope->container;
	uint64_t now = clock_ns(CLOCK_MONOTONIC);

	if (now - namer->latest_at < ONE_START_NS && take_name(container, &namer->latest))
		return;
	engine_identify(&namer->storages, &scope->cgroups, scope->outer_ancestors, container);
	if (container->name) {
		container_clear(&namer->latest);
		namer->latest = container_copy(container);
		namer->latest_at = now;
	}

	/* The supervisor may be out of sight from a cgroup or a namespace deep in the container. */
	for (; table && container->id && !container->name; table = table->hh.next)
		take_name(container, &table->container);
}
