/* libcurl, loaded only when it is needed: with all that it links to, it takes 6 MB of memory. */
#pragma once

#include <curl/curl.h>

#define LIBCURL_FUNCTIONS(X)   \
	X(global_init)         \
	X(easy_init)           \
	X(easy_setopt)         \
	X(easy_getinfo)        \
	X(easy_strerror)       \
	X(easy_unescape)       \
	X(easy_cleanup)        \
	X(multi_init)          \
	X(multi_add_handle)    \
	X(multi_perform)       \
	X(multi_poll)          \
	X(multi_info_read)     \
	X(multi_remove_handle) \
	X(multi_cleanup)       \
	X(slist_append)        \
	X(slist_free_all)      \
	X(url)                 \
	X(url_set)             \
	X(url_get)             \
	X(url_cleanup)

struct libcurl {
#define X(name) __typeof__(curl_##name) *name;
	LIBCURL_FUNCTIONS(X)
#undef X
};

/* NULL if it can't be loaded. Any thread may call this. */
const struct libcurl *libcurl(void);
