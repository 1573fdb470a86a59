/* Recognising a Python interpreter in a file: by its symbols and data, not by name or by a run. */
#pragma once

#include "elf/file.h"
#include "runtimes.h"

/*
 * The start of a struct of the runtime's own. A helper makes it and sends it as plain bytes, so it
 * may point only to constants.
 */
struct interpreter {
	const struct runtime *runtime;
	char name[40];	     /* with its version */
	const char *problem; /* why its frames can't be read; if set, the rest is not */

	uint64_t fingerprint;
	struct runtime_build build;

	/* Lent afterwards, by whoever keeps the file open. */
	const struct elf_file *elf;
	struct cfi *cfi;
};

/* NULL if the file holds no interpreter. The caller frees it. */
struct interpreter *interpreter_identify(const struct elf_file *file);
