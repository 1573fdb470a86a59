#include "profile/phase.h"

#include <string.h>

static const char *const names[PHASE_COUNT] = {
	[PHASE_NONE] = "",
	[PHASE_COMPILED] = "compiled",
	[PHASE_INTERPRETED] = "interpreted",
	[PHASE_JIT] = "jit",
	[PHASE_GC] = "gc",
	[PHASE_NATIVE] = "native",
	[PHASE_UNKNOWN] = "unknown",
};

const char *phase_name(enum phase phase)
{
	return names[phase];
}

enum phase phase_of_name(const char *name)
{
	for (enum phase phase = 0; phase < PHASE_COUNT; phase++)
		if (strcmp(name, names[phase]) == 0)
			return phase;
	return PHASE_NONE;
}
