/* Reading folded stacks: those of brood, py-spy, Austin, Python, gProfiler and perf. */
#pragma once

#include "output/read.h"

bool folded_recognises(struct cursor bytes);
int folded_read(struct cursor bytes, const struct read_options *options, struct profile *profile,
		char **why);
