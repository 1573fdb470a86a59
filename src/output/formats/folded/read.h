/* Reading folded stacks, as brood, py-spy, gProfiler and perf's scripts write them. */
#pragma once

#include "output/read.h"

bool folded_recognises(struct cursor bytes);
int folded_read(struct cursor bytes, const struct read_options *options, struct profile *profile,
		char **why);
