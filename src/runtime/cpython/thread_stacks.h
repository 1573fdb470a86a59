/* The threads' own stacks with their variables, as a helper reads them for `dump --locals`. */
#pragma once

#include "runtime/cpython/frames.h"

/* Appends each with no name and no marker. The cache must have `variables`. */
void thread_stacks_read(struct target *target, struct code_cache *cache,
			struct suspended_list *list);
