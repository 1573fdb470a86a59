/* The list of runtimes. */
#include "base/text.h"
#include "runtime/runtime.h"

extern const struct runtime cpython_runtime, pypy_runtime;

const struct runtime *const runtimes[RUNTIME_COUNT] = {
	[RUNTIME_CPYTHON] = &cpython_runtime,
	[RUNTIME_PYPY] = &pypy_runtime,
};

const char runtime_frame_type[] = "cpython";

const struct runtime *runtime_of_program(const char *name)
{
	for (size_t kind = 0; kind < RUNTIME_COUNT; kind++)
		if (text_after(name, runtimes[kind]->program))
			return runtimes[kind];
	return NULL;
}

bool runtime_is_trampoline(const char *name)
{
	for (size_t kind = 0; kind < RUNTIME_COUNT; kind++)
		if (runtimes[kind]->trampoline && text_after(name, runtimes[kind]->trampoline))
			return true;
	return false;
}
