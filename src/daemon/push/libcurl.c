#include "daemon/push/libcurl.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdbool.h>

#include "base/log.h"

static struct libcurl functions;
static bool loaded;

static bool find_functions(void *library)
{
#define X(name)                                         \
	functions.name = dlsym(library, "curl_" #name); \
	if (!functions.name)                            \
		return false;
	LIBCURL_FUNCTIONS(X)
#undef X
	return true;
}

static void load(void)
{
	void *library = dlopen("libcurl.so.4", RTLD_NOW) ?: dlopen("libcurl-gnutls.so.4", RTLD_NOW);

	loaded = library && find_functions(library) &&
		 functions.global_init(CURL_GLOBAL_DEFAULT) == CURLE_OK;
	if (!loaded)
		log_debug("%s", dlerror() ?: "libcurl failed to start");
}

const struct libcurl *libcurl(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, load);
	return loaded ? &functions : NULL;
}
