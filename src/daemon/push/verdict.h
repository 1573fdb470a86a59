/* What a server's answer means for the request. */
#pragma once

#include "daemon/push/http.h"
#include "daemon/push/protocol.h"

enum outcome {
	OUTCOME_ACCEPTED,
	OUTCOME_REFUSED,   /* for good, wholly or in part */
	OUTCOME_TOO_LARGE, /* and none of it was taken */
	OUTCOME_TRY_AGAIN,
};

struct verdict {
	enum outcome outcome;
	char *why; /* new text, fit for the log; NULL if it was accepted without a remark */
};

/* The headers are those whose values must not be quoted. */
struct verdict verdict_on(const struct http_answer *answer, const struct protocol *protocol,
			  const header_list *headers);
