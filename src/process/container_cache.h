/* Names a scope's container, from an earlier one where that saves or replaces a search. */
#pragma once

#include "process/scopes.h"

/* A zeroed one is ready. */
struct namer {
	storage_list storages;
	struct container latest;
	uint64_t latest_at;
};

void namer_clear(struct namer *namer);
void namer_identify(struct namer *namer, const struct scope *table, struct scope *scope);
