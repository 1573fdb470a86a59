/* The C functions that mypyc generates. */
#pragma once

#include "native/symbols/readable.h"

/* Gives `module.Class.method`, or returns false if the symbol is none of those. */
bool mypyc_name(const char *symbol, const symtab *others, struct readable_name *ret);
