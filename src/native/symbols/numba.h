/* The functions that Numba compiles. */
#pragma once

#include "native/symbols/readable.h"

/* Gives `module.function`, or returns false if the symbol is none of those. */
bool numba_name(const char *symbol, struct readable_name *ret);
