/* What the options say about pushing. */
#pragma once

#include "base/string_list.h"
#include "daemon/push/protocol.h"

/* A zeroed one sends nothing. It borrows the targets and the paths. */
struct push_settings {
	string_list targets; /* `pyroscope=URL`, as given */
	tag_list tags;
	const char *headers_file, *ca_file;
	uint64_t timeout_ns; /* 0 for the usual */
};

void push_settings_clear(struct push_settings *settings);

/* Logs what is wrong. A URL may hold a password by mistake, so none is quoted. */
int push_settings_check(const struct push_settings *settings);

/* NULL if the target names none. */
const struct protocol *target_protocol(const char *target);

/* For a target that has been checked: its URL, ending in the protocol's path, as a new string. */
char *target_url(const char *target);
