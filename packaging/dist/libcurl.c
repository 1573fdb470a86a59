/* In place of src/daemon/push/libcurl.c: a libcurl that is linked in. */
#include "daemon/push/libcurl.h"

#include <pthread.h>
#include <stdbool.h>
#include <unistd.h>

#include "base/alloc.h"

static const char *const CA_BUNDLES[] = {
	"/etc/ssl/certs/ca-certificates.crt", /* Debian, Ubuntu, Arch */
	"/etc/pki/tls/certs/ca-bundle.crt",   /* Fedora, RHEL, Amazon Linux */
	"/etc/ssl/ca-bundle.pem",	      /* SUSE */
};

static struct libcurl functions = {
#define X(name) .name = curl_##name,
	LIBCURL_FUNCTIONS(X)
#undef X
};
static bool started;

/* A distribution's own libcurl is built to know where that keeps its certificates. */
static CURL *init_with_certificates(void)
{
	CURL *curl = curl_easy_init();

	for (size_t i = 0; curl && i < ARRAY_SIZE(CA_BUNDLES); i++) {
		if (access(CA_BUNDLES[i], R_OK) == 0) {
			curl_easy_setopt(curl, CURLOPT_CAINFO, CA_BUNDLES[i]);
			break;
		}
	}
	return curl;
}

static void start(void)
{
	functions.easy_init = init_with_certificates;
	started = curl_global_init(CURL_GLOBAL_DEFAULT) == CURLE_OK;
}

const struct libcurl *libcurl(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, start);
	return started ? &functions : NULL;
}
