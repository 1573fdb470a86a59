/* The options that send the daemon's profiles to servers. */
#include "base/units.h"
#include "cli/options.h"

/* Checked later, since the message for a wrong value would repeat any password in it. */
static const char *add_target(struct options *options, const char *value)
{
	array_push(&options->push.targets, xstrdup(value));
	return NULL;
}

static const char *set_headers(struct options *options, const char *value)
{
	free(TAKE(options->push.headers_file, xstrdup(value)));
	return *value ? NULL : "a file";
}

static const char *set_ca(struct options *options, const char *value)
{
	free(TAKE(options->push.ca_file, xstrdup(value)));
	return *value ? NULL : "a file";
}

static const char *set_timeout(struct options *options, const char *value)
{
	uint64_t *timeout = &options->push.timeout_ns;

	if (parse_duration(value, timeout) < 0 || *timeout < NS_PER_S || *timeout > 600 * NS_PER_S)
		return "a time from 1s to 10m";
	return NULL;
}

static const char *add_label(struct options *options, const char *value)
{
	return tags_add(&options->push.tags, value);
}

/* clang-format off */
const struct option_spec push_options[] = {
	{"push", 0, "KIND=URL", FOR_DAEMON,
	 "also send each profile to pyroscope=URL or otlp=URL; once for each kind",
	 .set = add_target},
	{"push-headers", 0, "FILE", FOR_DAEMON,
	 "lines of `Name: value` for each request, such as credentials",
	 .set = set_headers},
	{"push-ca", 0, "FILE", FOR_DAEMON,
	 "trust the certificates in this PEM file, rather than the system's",
	 .set = set_ca},
	{"push-timeout", 0, "TIME", FOR_DAEMON,
	 "the longest that one request may take (30s)",
	 .set = set_timeout},
	{"label", 0, "NAME=VALUE", FOR_DAEMON,
	 "add a label to what is pushed, or replace one such as service_name; repeatable",
	 .set = add_label},
	{},
};
/* clang-format on */
