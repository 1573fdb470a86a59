/* The stacks of a process's suspended greenlets. */
#pragma once

#include "runtime/cpython/frames.h"
#include "runtime/cpython/greenlet/greenlets.h"

bool greenlets_supported(const struct cpython_build *build);

/* Appends them to the list. They come from greenlets_open(). */
void greenlets_read(struct target *target, struct code_cache *code, struct suspended_list *list);
