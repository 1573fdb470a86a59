/* Posting to one URL, over a connection that is kept. libcurl must have been loaded. */
#pragma once

#include <stdatomic.h>

#include "push/headers.h"
#include "store/file.h"

struct http_options {
	const char *url;
	const char *const *headers; /* for every request; ended by NULL */
	const char *ca_file;	    /* NULL for the system's authorities */
	uint64_t timeout_ns;

	/* On CLOCK_MONOTONIC. If another thread brings it forward, that is seen in a second. */
	const _Atomic uint64_t *deadline;
};

struct http_answer {
	long status;	     /* 0 if none came */
	const char *trouble; /* then, why not */
	uint64_t retry_after_ns;
	struct bytes body; /* its start, followed by a NUL */
};

struct http;

bool http_is_url(const char *text);

/* Borrows the headers and the deadline. */
struct http *http_new(const struct http_options *options);
void http_free(struct http *http);

/* Redirections are not followed. What the answer points to lasts until the next request. */
struct http_answer http_post(struct http *http, const header_list *headers, struct bytes body);
