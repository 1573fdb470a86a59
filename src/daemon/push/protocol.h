/* What differs between the kinds of server. */
#pragma once

#include "base/atomic_file.h"
#include "daemon/push/parts.h"

enum protocol_id {
	PROTOCOL_PYROSCOPE,
	PROTOCOL_OTLP,
	PROTOCOL_COUNT,
};

/* What comes with a status of success. */
enum receipt {
	RECEIPT_FULL,
	RECEIPT_PARTIAL,
	RECEIPT_FOREIGN, /* no message of this protocol */
};

struct protocol {
	enum protocol_id id;
	const char *name;
	const char *path;
	const char *type;	    /* the media type of requests and receipts */
	const char *const *headers; /* ended by NULL */
	bool takes_gzip;
	enum tag_naming naming;

	/* The body of a request, in new memory. */
	struct bytes (*encode)(const struct part *part);

	/* May set the remark to new text, and does for a partial success. */
	enum receipt (*read_receipt)(struct bytes body, char **remark);

	/* The explanation in an error's body, as new text; NULL if the body is foreign. */
	char *(*read_error)(struct bytes body);

	bool (*is_transient)(long status);
};

extern const struct protocol protocol_pyroscope, protocol_otlp;

/* NULL if there is no such protocol. The name needn't end in a NUL. */
const struct protocol *protocol_by_name(const char *name, size_t length);
