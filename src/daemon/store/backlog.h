/* Profiles on their way to the folder. They wait in bounded memory while it can't be written. */
#pragma once

#include "daemon/store/folder.h"

typedef ARRAY(const struct format *) format_list;

struct backlog_state {
	uint64_t profiles, bytes;
	uint64_t dropped_samples; /* since the start */
};

struct backlog;

struct backlog *backlog_new(size_t max_bytes);
void backlog_free(struct backlog *backlog);
DEFINE_CLEANUP(struct backlog *, backlog_free);

/*
 * Adds a profile as pprof and in the other formats. First it notes in the profile how many
 * samples were dropped that no other has told of.
 */
struct rendered_profile *backlog_add(struct backlog *backlog, struct profile *profile,
				     const format_list *others,
				     const struct format_options *options);

/* NULL if it is empty. */
const struct rendered_profile *backlog_oldest(const struct backlog *backlog);
void backlog_remove_oldest(struct backlog *backlog);

bool backlog_is_over_limit(const struct backlog *backlog);

/* Gets within the limit: by giving up formats other than pprof, and then the oldest profiles. */
void backlog_trim(struct backlog *backlog);

struct backlog_state backlog_state(const struct backlog *backlog);
