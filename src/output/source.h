/* The source files that a profile names, as they are now. */
#pragma once

#include "base/string_list.h"
#include "base/units.h"
#include "profile/profile.h"

#define SOURCE_MAX_SIZE MIB(16)

/* A zeroed one is empty. */
struct source {
	char *path; /* where it was found */
	uint64_t modified_ns;
	bool is_namesake; /* nothing of its path but the base name is that of the profiled file */
	ARRAY(char *) lines; /* from line 1; printable, with spaces for tabs */
};

/*
 * -EMEDIUMTYPE unless it is a regular file, -EFBIG past the limit, -EILSEQ if it is no text, and
 * -EBADMSG if it can't be decoded as its coding line says.
 */
int source_read(const char *path, struct source *ret);

/* Such an error in words. */
const char *source_explain(int error);

/*
 * Reads the file that a profile has under this path from the folders: that with the longest end of
 * the path, and never one that `..` would lead to. -ENOENT if there is none.
 */
int source_find(const char *path, const string_list *folders, struct source *ret);

void source_clear(struct source *source);

/*
 * If it is not what the profile's frames in that file were taken from, new text that says how
 * that shows, such as `line 12 no longer starts total`. Else NULL.
 */
char *source_change(const struct source *source, const struct profile *profile, string_id file);

/* Whether it is a namesake in which none of the file's sampled functions starts where it did. */
bool source_may_be_another(const struct source *source, const struct profile *profile,
			   string_id file);
