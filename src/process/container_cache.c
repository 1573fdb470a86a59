#include "process/container_cache.h"

#include <string.h>

#include "base/units.h"

/* On cgroup v1, a container starts by passing through one scope for each hierarchy. */
#define ONE_START_NS (100 * NS_PER_MS)

void container_cache_clear(struct container_cache *cache)
{
	storages_clear(&cache->storages);
	container_clear(&cache->latest);
}

static bool take_name(struct container *container, const struct container *known)
{
	if (!container->id || !known->name || strcmp(known->id, container->id) != 0)
		return false;
	container_clear(container);
	*container = container_copy(known);
	return true;
}

void container_cache_identify(struct container_cache *cache, const struct scope *table,
			      struct scope *scope)
{
	struct container *container = &scope->container;
	uint64_t now = clock_ns(CLOCK_MONOTONIC);

	if (now - cache->latest_at < ONE_START_NS && take_name(container, &cache->latest))
		return;
	engine_identify(&cache->storages, &scope->cgroups, scope->outer_ancestors, container);
	if (container->name) {
		container_clear(&cache->latest);
		cache->latest = container_copy(container);
		cache->latest_at = now;
	}

	/* The supervisor may be out of sight from a cgroup or a namespace deep in the container. */
	for (; table && container->id && !container->name; table = table->hh.next)
		take_name(container, &table->container);
}
