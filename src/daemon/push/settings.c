#include "daemon/push/settings.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/log.h"
#include "base/text_file.h"
#include "daemon/push/libcurl.h"
#include "daemon/push/otel_variables.h"

#define NO_LIBCURL "libcurl.so.4, which can't be loaded. Install libcurl4, or libcurl"

void push_settings_clear(struct push_settings *settings)
{
	array_free(&settings->targets);
	tags_clear(&settings->tags);
	array_each(server, &settings->servers)
		push_server_clear(server);
	array_free(&settings->servers);
}

static int check_file(const char *option, const char *path)
{
	if (path && access(path, R_OK) < 0)
		return log_failure(-errno, "--%s: cannot read %s: %s", option, path,
				   strerror(errno));
	return 0;
}

static int check_files(const struct push_settings *settings, const struct protocol *protocol)
{
	cleanup(headers_clear) header_list headers = {};
	autofree char *why = NULL;

	if (settings->key_file && !settings->certificate_file)
		return log_failure(-EINVAL, "--push-key needs --push-cert");
	if (settings->headers_file &&
	    headers_read(settings->headers_file, protocol->name, &headers, &why) < 0)
		return log_failure(-EINVAL, "--push-headers: %s", why);
	headers_warn_of_ambiguity(&headers);
	return check_file("push-ca", settings->ca_file) ?: check_file("push-cert", settings->certificate_file) ?: check_file("push-key", settings->key_file);
}

static int add_server(struct push_settings *settings, const struct protocol *protocol,
		      const char *url)
{
	struct push_server server;

	array_each(earlier, &settings->servers)
		if (earlier->protocol == protocol)
			return log_failure(
				-EINVAL,
				"--push %s is given twice. It takes one server of each kind",
				protocol->name);
	if (check_files(settings, protocol) < 0)
		return -EINVAL;

	server = push_server_copy(&(struct push_server){
		.protocol = protocol,
		.url = (char *)url,
		.ca_file = (char *)settings->ca_file,
		.certificate_file = (char *)settings->certificate_file,
		.key_file = (char *)settings->key_file,
		.timeout_ns = settings->timeout_ns,
		.headers_file = (char *)settings->headers_file,
		.tags = settings->tags,
	});
	if (protocol == &protocol_otlp)
		otel_complete(&server);
	array_push(&settings->servers, server);
	return 0;
}

static int add_target(struct push_settings *settings, const char *target)
{
	const char *sign = strchrnul(target, '='), *fault;
	const struct protocol *protocol = protocol_by_name(target, sign - target);
	autofree char *base = NULL, *url = NULL;

	if (!protocol || (!*sign && protocol != &protocol_otlp))
		return log_failure(-EINVAL,
				   "--push takes pyroscope=URL or otlp=URL, or else otlp or none");
	if (!libcurl())
		return log_failure(-ELIBACC, "--push needs " NO_LIBCURL);
	if (!*sign) {
		url = otel_url();
		return url ? add_server(settings, protocol, url)
			   : log_failure(-EINVAL, "--push otlp has no URL");
	}

	base = text_file_squeeze(sign + 1);
	fault = push_server_url_fault(base);
	if (fault)
		return log_failure(-EINVAL, "--push %s %s", protocol->name, fault);
	url = push_server_url(protocol, base);
	return add_server(settings, protocol, url);
}

/* Nobody has asked brood itself for this, so it starts whether or not it can send there. */
static int add_implied(struct push_settings *settings)
{
	autofree char *url = NULL;

	if (!otel_has_endpoint())
		return 0;
	if (!libcurl()) {
		log_warning("OTEL_EXPORTER_OTLP_ENDPOINT is ignored: it needs " NO_LIBCURL);
		return 0;
	}
	url = otel_url();
	if (!url)
		return 0;
	log_info("profiles go to %s, as OTEL_EXPORTER_OTLP_ENDPOINT says. --push none stops that",
		 url);
	return add_server(settings, &protocol_otlp, url);
}

int push_settings_resolve(struct push_settings *settings)
{
	if (!settings->targets.count)
		return add_implied(settings);
	if (settings->targets.count == 1 && strcasecmp(settings->targets.items[0], "none") == 0)
		return 0;
	array_each(target, &settings->targets)
		if (add_target(settings, *target) < 0)
			return -EINVAL;
	return 0;
}
