/* What differs between the kinds of server. */
#pragma once

#include "push/parts.h"
#include "store/file.h"

enum outcome {
	OUTCOME_ACCEPTED,
	OUTCOME_REFUSED, /* for good */
	OUTCOME_TRY_AGAIN,
};

struct protocol {
	const char *name;
	const char *path;
	const char *const *headers; /* ended by NULL */

	/* The body of a request, in new memory. */
	struct bytes (*encode)(const struct part *part, const tag_list *user_tags);

	/* If the body holds an explanation, and not as plain text, that is put in `said`. */
	enum outcome (*judge)(long status, struct bytes body, char **said);
};

extern const struct protocol protocol_pyroscope, protocol_otlp;

#define PROTOCOL_COUNT 2

/* NULL if there is no such protocol. The name needn't end in a NUL. */
const struct protocol *protocol_by_name(const char *name, size_t length);
