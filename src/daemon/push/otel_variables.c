#include "daemon/push/otel_variables.h"

#include <fnmatch.h>
#include <string.h>

#include "base/log.h"
#include "base/text.h"
#include "base/text_file.h"
#include "base/variable.h"

#define GENERAL "OTEL_EXPORTER_OTLP_"
#define SPECIFIC GENERAL "PROFILES_"
#define ATTRIBUTES "OTEL_RESOURCE_ATTRIBUTES"
#define USUAL_ENDPOINT "http://localhost:4318"

/* An operator that injects these means brood's own pod, and none of those that it profiles. */
#define OWN_POD "@(container.*|service.instance.id|k8s.!(cluster.*|node.*))"

/* New text, or NULL. The variable for profiles goes before the one for all signals. */
#define exporter_option(name) (variable_read(SPECIFIC name) ?: variable_read(GENERAL name))

bool otel_has_endpoint(void)
{
	autofree char *endpoint = exporter_option("ENDPOINT");

	return endpoint;
}

/* Only the general endpoint gets a path added. */
static char *endpoint_url(void)
{
	autofree char *base = variable_read(GENERAL "ENDPOINT");

	return variable_read(SPECIFIC "ENDPOINT")
		       ?: push_server_url(&protocol_otlp, base ?: USUAL_ENDPOINT);
}

char *otel_url(void)
{
	autofree char *url = endpoint_url(), *protocol = exporter_option("PROTOCOL");
	const char *fault = push_server_url_fault(url);

	/* The port for http/json takes protobuf as well. */
	if (protocol && strcasecmp(protocol, "grpc") == 0)
		fault = "is for gRPC, as " GENERAL
			"PROTOCOL says. Give --push otlp=URL with the port for HTTP, usually 4318";
	if (!fault)
		return TAKE_PTR(url);
	log_warning(GENERAL "ENDPOINT is ignored: it %s", fault);
	return NULL;
}

/* Cuts the next `NAME=VALUE` off a list with commas, and decodes it. Without a `=`, the value is
 * NULL. */
static bool next_pair(char **rest, char **name, char **value)
{
	char *item;

	while ((item = strsep(rest, ",")) && !*text_file_skip_blanks(item))
		continue;
	if (!item)
		return false;
	free(TAKE(*name, http_unescape(text_file_trim(strsep(&item, "=")))));
	free(TAKE(*value, item ? http_unescape(text_file_trim(item)) : NULL));
	return true;
}

static void take_headers(header_list *headers)
{
	autofree char *list = exporter_option("HEADERS"), *name = NULL, *value = NULL;

	for (char *rest = list; next_pair(&rest, &name, &value);) {
		if (!name || !value || !headers_add(headers, name, value)) {
			log_warning(GENERAL
				    "HEADERS is ignored, since it is no list of NAME=VALUE");
			headers_clear(headers);
			return;
		}
	}
}

/* Sets an empty list, and returns NULL or what the variable should have been. */
static const char *read_attributes(tag_list *tags)
{
	autofree char *list = variable_read(ATTRIBUTES), *name = NULL, *value = NULL;

	for (char *rest = list; next_pair(&rest, &name, &value);) {
		autofree char *pair = name && value ? xasprintf("%s=%s", name, value) : NULL;
		const char *expected;

		if (!pair)
			return "a list of NAME=VALUE";
		if (!*value || fnmatch(OWN_POD, name, FNM_EXTMATCH) == 0)
			continue;
		expected = tags_add(tags, pair);
		if (expected)
			return expected;
	}
	return NULL;
}

static void take_attributes(tag_list *users)
{
	autofree char *service = variable_read("OTEL_SERVICE_NAME");
	autofree char *pair = service ? xasprintf("service.name=%s", service) : NULL;
	cleanup(tags_clear) tag_list tags = {};
	const char *expected = read_attributes(&tags);

	if (expected) {
		log_warning(ATTRIBUTES " is ignored. It takes %s", expected);
		tags_clear(&tags);
	}
	if (pair && (expected = tags_add(&tags, pair)))
		log_warning("OTEL_SERVICE_NAME is ignored. It takes %s", expected);
	if (!tags_add_missing(users, &tags))
		log_warning("a part of " ATTRIBUTES
			    " is ignored, since there can be only %d labels",
			    MAX_USER_TAGS);
}

static void take_timeout(uint64_t *ns)
{
	autofree char *text = exporter_option("TIMEOUT");
	uint64_t ms;

	if (!text)
		return;
	if (parse_number(text, 0, INT32_MAX, &ms) < 0)
		log_warning(GENERAL "TIMEOUT is ignored. It takes milliseconds, such as 10000");
	else /* 0 asks for no limit */
		*ns = ms && ms * NS_PER_MS < HTTP_MAX_TIMEOUT_NS ? ms * NS_PER_MS
								 : HTTP_MAX_TIMEOUT_NS;
}

static void take_compression(bool *is_uncompressed)
{
	autofree char *text = exporter_option("COMPRESSION");

	*is_uncompressed = text && strcasecmp(text, "none") == 0;
	if (text && !*is_uncompressed && strcasecmp(text, "gzip") != 0)
		log_warning(GENERAL "COMPRESSION is ignored. It takes gzip or none");
}

/* Ports may differ, since a collector has one for gRPC and one for HTTP. */
static bool have_same_host(const char *url, const char *other)
{
	autofree char *host = http_host(url), *other_host = http_host(other);

	return host && other_host && strcasecmp(host, other_host) == 0;
}

void otel_complete(struct push_server *server)
{
	autofree char *theirs = endpoint_url();

	take_attributes(&server->tags);
	if (!server->timeout_ns)
		take_timeout(&server->timeout_ns);
	take_compression(&server->is_uncompressed);

	if (otel_has_endpoint() && !have_same_host(server->url, theirs)) {
		log_info(
			GENERAL
			"ENDPOINT names another host than --push otlp, so the variables' headers and certificates are not used");
		return;
	}
	take_headers(&server->headers);
	server->ca_file = server->ca_file ?: exporter_option("CERTIFICATE");
	if (!server->certificate_file) {
		server->certificate_file = exporter_option("CLIENT_CERTIFICATE");
		server->key_file = exporter_option("CLIENT_KEY");
	}
}
