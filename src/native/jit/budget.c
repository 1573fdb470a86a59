#include "native/jit/budget.h"

#include <stdatomic.h>

#include "base/units.h"

static atomic_size_t left = MIB(128);

bool jit_budget_take(size_t size)
{
	for (size_t seen = left; size <= seen;)
		if (atomic_compare_exchange_weak(&left, &seen, seen - size))
			return true;
	return false;
}

void jit_budget_return(size_t size)
{
	left += size;
}
