/* The rows that answer a question about a profile: which functions are hot, or who calls one. */
#pragma once

#include "base/interner.h"
#include "output/format.h"

/* Between the columns of a group's text. No name holds a control character. */
#define COLUMN_SEPARATOR "\t"

/* What stands for the caller of a stack's outermost frame. */
#define NO_CALLER "[no caller]"

/* All in words rather than a profile's numbers, so that it can be put to the next profile too. */
struct question {
	struct format_options columns; /* a function has one row for each group of these */
	bool by_total;
	bool python_first; /* as RANKING_PYTHON_FIRST */

	/* With a chain, in which each function calls the one before: who calls its last? */
	ARRAY(char *) chain;
	char *group; /* the only one that counts for the chain */
};

struct table_row {
	const char *function, *group;
	enum frame_kind kind;

	/* For a caller, the self and total time of the chain's first function when called so. */
	uint64_t self, total;
};

/* A zeroed one is empty. It doesn't refer to its profile. */
struct table {
	ARRAY(struct table_row) rows; /* the hottest first */
	struct interner functions, groups;
};

/* Replaces what the table holds. */
void table_fill(struct table *table, const struct profile *profile,
		const struct question *question);
void table_clear(struct table *table);
