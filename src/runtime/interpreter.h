/* Recognising a Python interpreter in a file: by its symbols and data, not by name or by a run. */
#pragma once

#include "base/addresses.h"
#include "elf/file.h"
#include "runtimes.h"

#define MAX_HOST_SPANS 64
#define MAX_LACKS 4

/*
 * The start of a struct of the runtime's own. A helper makes it and sends it as plain bytes, so it
 * may point only to constants.
 */
struct interpreter {
	const struct runtime *runtime;
	char name[40];		      /* with its version */
	const char *problem;	      /* why its frames can't be read; if set, the rest is not */
	const char *lacks[MAX_LACKS]; /* up to the first NULL; each is reported once */

	uint64_t fingerprint;
	struct runtime_build build;

	/* If it was linked into a program or library, the code that is that one's own. */
	struct span host_code[MAX_HOST_SPANS];
	size_t host_code_count;

	/* Lent afterwards, by whoever keeps the file open. NULL if it was read from memory. */
	const struct elf_file *elf;
	struct cfi *cfi;
};

/* NULL if the file holds no interpreter. The caller frees it. */
struct interpreter *interpreter_identify(const struct elf_file *file);

/* Notes what this build has to do without, and why, in words that follow "will show no". */
void interpreter_lacks(struct interpreter *interpreter, const char *what_and_why);

/* One of which only the name is known, and has no `runtime`. The caller frees it. */
struct interpreter *interpreter_unreadable(const char *name, const char *problem);

/* With what its runtime keeps behind it. */
size_t interpreter_size(const struct interpreter *interpreter);

/* Whether the code at an address of its file is the interpreter's, rather than its host's. */
bool interpreter_owns(const struct interpreter *interpreter, uint64_t address);
