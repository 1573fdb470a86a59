/* PyPy is read by its machine code and its JIT's. On arm64 this stands in for the whole folder. */
#include <stdio.h>

#include "runtime/runtime.h"

static const char *examine(const struct elf_file *file __attribute__((unused)),
			   struct interpreter *interpreter)
{
	snprintf(interpreter->name, sizeof(interpreter->name), "PyPy");
	return "it is not supported on arm64";
}

const struct runtime pypy_runtime = {
	.program = "pypy",
	.function = "pypy_setup_home",
	.interpreter_size = sizeof(struct interpreter),
	.examine = examine,
};
