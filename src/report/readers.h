/* Reading many profiles on several threads, and handing them over in their order. */
#pragma once

#include "output/read.h"
#include "report/inputs.h"

struct readers;

/* Borrows both. Only a few profiles are read ahead, so memory doesn't grow with their number. */
struct readers *readers_start(const input_list *inputs, const struct read_options *options);

/* What profile_read() gives for the next input. Call it at most once for each. */
int readers_next(struct readers *readers, struct profile **ret, char **why);

void readers_stop(struct readers *readers);
DEFINE_CLEANUP(struct readers *, readers_stop);
