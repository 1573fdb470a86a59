#include "jit/budget.h"

#include "base/units.h"

static size_t left = MIB(128);

bool jit_budget_take(size_t size)
{
	if (size > left)
		return false;
	left -= size;
	return true;
}

void jit_budget_return(size_t size)
{
	left += size;
}
