/* From a linker's symbol to the name that the function has in its source. */
#pragma once

#include "elf/symtab.h"

struct readable_name {
	char *text; /* the caller frees it */

	/*
	 * Compilers turn one function into several that call each other: wrapper and body, or head
	 * and rest. They share a name, and the further in, the higher their stage.
	 */
	unsigned stage;
};

/* `others` are the symbols of the same file. */
struct readable_name readable_name(const char *symbol, const symtab *others);
