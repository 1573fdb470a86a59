/* Posting to one URL, over a connection that is kept. libcurl must have been loaded. */
#pragma once

#include <stdatomic.h>

#include "base/atomic_file.h"
#include "base/units.h"
#include "daemon/push/headers.h"

#define HTTP_MAX_BODY KIB(64)
#define HTTP_MAX_TIMEOUT_NS (600 * NS_PER_S)

struct http_options {
	const char *url;
	const char *type; /* of what is posted */
	bool is_gzipped;
	const char *const *headers; /* for every request; ended by NULL */
	const char *ca_file;	    /* NULL for the system's authorities */
	const char *certificate_file,
		*key_file; /* the client's, or NULL. The first may hold both */
	uint64_t timeout_ns;

	/* On CLOCK_MONOTONIC. If another thread brings it forward, that is seen in 0.1 s. */
	const _Atomic uint64_t *deadline;
};

struct http_answer {
	long status;	     /* 0 if none came */
	const char *trouble; /* then, why not */
	bool is_not_http;    /* something else came */
	const char *type;    /* Content-Type, or empty */
	uint64_t retry_after_ns;
	struct bytes body; /* up to HTTP_MAX_BODY of it, followed by a NUL */
};

struct http;

/* New text, or NULL if that is no URL. */
char *http_host(const char *url);

/* New text with each `%20` decoded, or NULL if one is a NUL. */
char *http_unescape(const char *text);

/* Borrows the headers and the deadline. */
struct http *http_new(const struct http_options *options);
void http_free(struct http *http);

/* Redirections are not followed. What the answer points to lasts until the next request. */
struct http_answer http_post(struct http *http, const header_list *headers, struct bytes body);
