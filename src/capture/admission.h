/* Labels samples by their scope, and holds back those whose container has no name yet. */
#pragma once

#include "capture/roster.h"
#include "output/timeline/timeline.h"
#include "process/scopes.h"
#include "profile/profile.h"

struct held_sample;

struct admission {
	struct scopes *scopes;
	struct roster *roster;	   /* borrowed */
	struct timeline *timeline; /* borrowed; NULL unless times are kept */
	bool every_process;
	ARRAY(struct held_sample) held;
};

void admission_clear(struct admission *admission);

/* False if the process was on trial and has been rejected, so that its stack need not be built. */
bool admission_wants(struct admission *admission, const struct identity *who);

/* Adds a sample that lacks only its labels to the profile, now or later, unless it is rejected. */
void admission_add(struct admission *admission, struct profile *profile,
		   const struct record_head *head, const struct sample *sample,
		   const struct labels *labels, bool holds_gil);

/* Lets go of the held samples whose wait is over, or at the end of a profile of `all`. */
void admission_release(struct admission *admission, struct profile *profile, bool all);
