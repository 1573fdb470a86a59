#include "daemon/push/settings.h"

#include <errno.h>
#include <fnmatch.h>
#include <string.h>
#include <unistd.h>

#include "base/log.h"
#include "base/text.h"
#include "base/text_file.h"
#include "daemon/push/http.h"
#include "daemon/push/libcurl.h"

void push_settings_clear(struct push_settings *settings)
{
	array_free(&settings->targets);
	tags_clear(&settings->tags);
}

const struct protocol *target_protocol(const char *target)
{
	const char *sign = strchr(target, '=');

	return sign ? protocol_by_name(target, sign - target) : NULL;
}

static char *url_as_given(const char *target)
{
	return text_file_squeeze(strchr(target, '=') + 1);
}

char *target_url(const char *target)
{
	const char *path = target_protocol(target)->path;
	autofree char *base = url_as_given(target);

	while (text_ends_with(base, "/"))
		*strrchr(base, '/') = '\0';
	return xasprintf("%s%s", base, text_ends_with(base, path) ? "" : path);
}

static int check_url(const char *protocol, const char *target)
{
	autofree char *url = url_as_given(target);

	if (strpbrk(url, "@?#"))
		return log_failure(
			-EINVAL,
			"the URL of --push %s can't hold @, ? or #. Put credentials in a file, and name it with --push-headers",
			protocol);
	if (fnmatch("http?(s)://[!/]*", url, FNM_EXTMATCH | FNM_CASEFOLD) != 0 || !http_is_url(url))
		return log_failure(
			-EINVAL, "--push %s needs a URL like https://HOST:PORT or http://HOST:PORT",
			protocol);
	return 0;
}

static int check_target(const struct push_settings *settings, const char *const *target)
{
	const struct protocol *protocol = target_protocol(*target);
	cleanup(headers_clear) header_list headers = {};
	autofree char *why = NULL;

	if (!protocol)
		return log_failure(-EINVAL, "--push takes pyroscope=URL or otlp=URL");
	for (const char *const *earlier = settings->targets.items; earlier < target; earlier++)
		if (target_protocol(*earlier) == protocol)
			return log_failure(
				-EINVAL,
				"--push %s is given twice. It takes one server of each kind",
				protocol->name);
	if (settings->headers_file &&
	    headers_read(settings->headers_file, protocol->name, &headers, &why) < 0)
		return log_failure(-EINVAL, "--push-headers: %s", why);
	headers_warn_of_ambiguity(&headers);
	return check_url(protocol->name, *target);
}

int push_settings_check(const struct push_settings *settings)
{
	if (!settings->targets.count)
		return 0;
	if (!libcurl())
		return log_failure(
			-ELIBACC,
			"--push needs libcurl.so.4, which can't be loaded. Install libcurl4, or libcurl");
	if (settings->ca_file && access(settings->ca_file, R_OK) < 0)
		return log_failure(-errno, "--push-ca: cannot read %s: %s", settings->ca_file,
				   strerror(errno));
	array_each(target, &settings->targets)
		if (check_target(settings, target) < 0)
			return -EINVAL;
	return 0;
}
