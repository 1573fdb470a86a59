/* One cap on what is kept about the JIT code of all processes together. For any thread. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* False, and nothing is taken, if that many bytes aren't left. */
bool jit_budget_take(size_t size);

void jit_budget_return(size_t size);
