/* How a profile's total is shared between the values of some labels. */
#pragma once

#include "base/interner.h"
#include "output/group.h"

/* Between the columns of a group's text. No name holds a control character. */
#define COLUMN_SEPARATOR "\t"

struct group_row {
	labels_id labels; /* of one of its samples */
	const char *text; /* each cell, followed by COLUMN_SEPARATOR */
	uint64_t total, base;
	double variance; /* of the change, in a comparison; see noise.h */
};

struct group_table {
	ARRAY(struct group_row) rows; /* the largest first; in a comparison, what grew most */
	struct interner texts;
};

struct group_table group_table_of(const struct profile *profile, const struct grouping *groups);
void group_table_clear(struct group_table *table);

/* New text: `Container\tProcess\t`, like that of a row. */
char *group_table_heading(const struct grouping *groups);
