/* A pprof file as it is decoded, and what it says about itself. For use in this folder. */
#pragma once

#include "base/interner.h"
#include "output/formats/pprof/decode.h"
#include "output/read.h"

#define PPROF_FORMAT_VERSION 1

/* The names of the mappings that have no file. */
#define PPROF_PYTHON "[python]"
#define PPROF_KERNEL "[kernel.kallsyms]"
#define PPROF_MARKERS "[brood]"

#define PPROF_MALFORMED "it is cut short or corrupt, or neither pprof nor folded stacks"

/* A zeroed one is empty. */
struct pprof_message {
	struct pprof_tables tables;
	bool is_own; /* written by brood */
	bool broken; /* something in it has referred to what is not there */

	/* Which of a sample's values to take, and what to multiply it by. */
	size_t value_index;
	uint64_t scale;
	ssize_t count_index; /* -1 if there is no count of samples */

	struct interner interpreters; /* paths of mappings */
	struct interner embedders; /* IDs of those with such a path that are native all the same */
};

/* Fails as profile_parse() does. Clear the message either way. */
int pprof_message_open(struct pprof_message *message, struct cursor bytes,
		       struct profile_info *info, char **why);
void pprof_message_clear(struct pprof_message *message);

/* An entry of the string table. One that is missing is empty, and makes the message `broken`. */
const char *pprof_message_text(struct pprof_message *message, uint64_t index);

int pprof_read(struct cursor bytes, const struct read_options *options, struct profile *profile,
	       char **why);
