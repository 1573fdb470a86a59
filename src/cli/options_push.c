/* The options that send the daemon's profiles to servers. */
#include "base/units.h"
#include "cli/topics.h"
#include "daemon/push/settings.h"

/* Checked later, since the message for a wrong value would repeat any password in it. */
static const char *add_target(void *targets, const char *value)
{
	array_push((string_list *)targets, value);
	return NULL;
}

static const char *add_label(void *tags, const char *value)
{
	return tags_add(tags, value);
}

/* clang-format off */
const struct option_spec push_options[] = {
	{"push", 0, "KIND=URL",
	 "also send each profile to pyroscope=URL or otlp=URL; once for each kind",
	 CUSTOM(push_settings, targets, add_target)},
	{"push-headers", 0, "FILE", "lines of `Name: value` for each request, such as credentials",
	 PATH(push_settings, headers_file, "a file")},
	{"push-ca", 0, "FILE", "trust the certificates in this PEM file, rather than the system's",
	 PATH(push_settings, ca_file, "a file")},
	{"push-cert", 0, "FILE", "show servers the client certificate in this PEM file",
	 PATH(push_settings, certificate_file, "a file")},
	{"push-key", 0, "FILE", "its private key, unless that is in the same file",
	 PATH(push_settings, key_file, "a file")},
	{"push-timeout", 0, "TIME", "the longest that one request may take (30s)",
	 DURATION(push_settings, timeout_ns, NS_PER_S, HTTP_MAX_TIMEOUT_NS, "a time from 1s to 10m")},
	{"label", 0, "NAME=VALUE",
	 "add a label to what is pushed, or replace one such as service_name; repeatable",
	 CUSTOM(push_settings, tags, add_label)},
	{},
};
/* clang-format on */
