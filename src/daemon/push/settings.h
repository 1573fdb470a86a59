/* What the options say about pushing. */
#pragma once

#include "base/string_list.h"
#include "daemon/push/server.h"

/* A zeroed one sends nothing. It borrows the targets and the paths. */
struct push_settings {
	string_list targets; /* `pyroscope=URL`, as given */
	tag_list tags;
	const char *headers_file, *ca_file, *certificate_file, *key_file;
	uint64_t timeout_ns; /* 0 for the usual */

	ARRAY(struct push_server) servers;
};

void push_settings_clear(struct push_settings *settings);

/* Fills in the servers, from the rest and from OpenTelemetry's variables. Logs what is wrong. */
int push_settings_resolve(struct push_settings *settings);
