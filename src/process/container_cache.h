/* Names a scope's container, from an earlier one where that saves or replaces a search. */
#pragma once

#include "process/scopes.h"

/* A zeroed one is ready. */
struct container_cache {
	storage_list storages;
	struct container latest;
	uint64_t latest_at;
};

void container_cache_clear(struct container_cache *cache);
void container_cache_identify(struct container_cache *cache, const struct scope *table,
			      struct scope *scope);
