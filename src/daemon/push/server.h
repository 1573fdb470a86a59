/* One server that profiles go to, and all that is needed to reach it. */
#pragma once

#include "daemon/push/http.h"
#include "daemon/push/protocol.h"

/* It owns all that it points to. Files are NULL unless there is one. */
struct push_server {
	const struct protocol *protocol;
	char *url;
	char *ca_file, *certificate_file, *key_file;
	uint64_t timeout_ns; /* 0 for the usual */
	bool is_uncompressed;

	header_list headers;
	char *headers_file; /* whose lines replace those of the same name */
	tag_list tags;
};

struct push_server push_server_copy(const struct push_server *server);
void push_server_clear(struct push_server *server);

/* A new URL, which ends in the protocol's path. */
char *push_server_url(const struct protocol *protocol, const char *base);

/* NULL, or what is wrong. A URL may hold a password by mistake, so this quotes none of it. */
const char *push_server_url_fault(const char *url);
