/* Finding the files of a comparison's base that are somewhere else now. */
#pragma once

#include "base/interner.h"
#include "report/side.h"

/* Where a file comes from. All but the first have a name that holds wherever they are installed. */
enum origin {
	ORIGIN_OWN,
	ORIGIN_STANDARD_LIBRARY,
	ORIGIN_PACKAGE,
	ORIGIN_SCRIPT,	/* `bin/gunicorn` */
	ORIGIN_LIBRARY, /* `libz.so.1` */
};

struct compared_file {
	const char *key;  /* its path, with the versions blank */
	const char *name; /* the end of `key` that holds anywhere; of an own file, its base name */
	const char *path; /* to be shown */
	enum origin origin;
	unsigned sides;
	struct interner functions[SIDE_COUNT];

	/* How much of `key` it shares with every own file that starts a stack through it. */
	size_t shared_with_callers;

	struct compared_file *moved_to; /* which has then taken over its side and functions */
};

struct compared_files {
	ARRAY(struct compared_file) all;
	struct interner keys; /* numbered like `all` */
};

/* Pairs files that only the base has with those that only the other side has, and sets `moved_to`.
 */
void moves_find(struct compared_files *files);

bool compared_file_has(const struct compared_file *file, enum side side, const char *function);
