#include "push/http.h"

#include <string.h>
#include <sys/param.h>

#include "base/units.h"
#include "push/libcurl.h"

#define MAX_BODY_KEPT KIB(64)
#define MAX_RETRY_AFTER_S 3600

struct http {
	CURL *handle;
	const char *const *headers;
	const _Atomic uint64_t *deadline;
	char trouble[CURL_ERROR_SIZE];
	ARRAY(char) body;
};

#define SET(http, option, value) libcurl()->easy_setopt((http)->handle, CURLOPT_##option, value)

bool http_is_url(const char *text)
{
	CURLU *url = libcurl()->url();
	bool valid = url && libcurl()->url_set(url, CURLUPART_URL, text, 0) == CURLUE_OK;

	libcurl()->url_cleanup(url);
	return valid;
}

static size_t keep_body(char *bytes, size_t one, size_t size, void *context)
{
	struct http *http = context;
	size_t kept = MIN(size, MAX_BODY_KEPT - http->body.count);

	array_reserve(&http->body, kept + 1);
	memcpy(http->body.items + http->body.count, bytes, kept);
	http->body.count += kept;

	/* Taking less ends the transfer, and by now the status is known. */
	return one * kept;
}

static int is_past_deadline(void *context, curl_off_t to_receive, curl_off_t received,
			    curl_off_t to_send, curl_off_t sent)
{
	(void)to_receive, (void)received, (void)to_send, (void)sent;
	return clock_ns(CLOCK_MONOTONIC) >= *((struct http *)context)->deadline;
}

struct http *http_new(const struct http_options *options)
{
	struct http *http = xnew(struct http);

	http->handle = libcurl()->easy_init();
	if (!http->handle)
		out_of_memory();
	http->headers = options->headers;
	http->deadline = options->deadline;

	SET(http, URL, options->url);
	SET(http, USERAGENT, "brood/" BROOD_VERSION);
	SET(http, TIMEOUT_MS, (long)(options->timeout_ns / NS_PER_MS));
	SET(http, NOSIGNAL, 1L);
	SET(http, TCP_KEEPALIVE, 1L);
	SET(http, SSLVERSION, (long)CURL_SSLVERSION_TLSv1_2);
	SET(http, ERRORBUFFER, http->trouble);
	SET(http, WRITEFUNCTION, keep_body);
	SET(http, WRITEDATA, http);
	SET(http, XFERINFOFUNCTION, is_past_deadline);
	SET(http, XFERINFODATA, http);
	SET(http, NOPROGRESS, 0L);
#if CURL_AT_LEAST_VERSION(7, 87, 0)
	SET(http, QUICK_EXIT, 1L); /* or a name server that doesn't answer would hold up a stop */
#endif
	if (options->ca_file) {
		SET(http, CAINFO, options->ca_file);
		SET(http, CAPATH, NULL);
	}
	return http;
}

void http_free(struct http *http)
{
	if (!http)
		return;
	libcurl()->easy_cleanup(http->handle);
	array_free(&http->body);
	free(http);
}

static void append(struct curl_slist **list, const char *header)
{
	*list = libcurl()->slist_append(*list, header);
	if (!*list)
		out_of_memory();
}

static CURLcode perform(struct http *http, const header_list *headers, struct bytes body)
{
	struct curl_slist *list = NULL;
	CURLcode code;

	append(&list, "Expect:"); /* which would cost a round trip */
	for (const char *const *header = http->headers; *header; header++)
		append(&list, *header);
	array_each(header, headers)
		append(&list, *header);

	SET(http, HTTPHEADER, list);
	SET(http, POSTFIELDS, body.data);
	SET(http, POSTFIELDSIZE_LARGE, (curl_off_t)body.size);
	code = libcurl()->easy_perform(http->handle);
	SET(http, HTTPHEADER, NULL);
	libcurl()->slist_free_all(list);
	return code;
}

struct http_answer http_post(struct http *http, const header_list *headers, struct bytes body)
{
	struct http_answer answer = {};
	curl_off_t retry_after = 0;
	CURLcode code;

	http->body.count = 0;
	code = perform(http, headers, body);
	array_push(&http->body, '\0');
	answer.body = (struct bytes){http->body.items, http->body.count - 1};

	/* A status stands even if the rest of the answer was cut off. */
	libcurl()->easy_getinfo(http->handle, CURLINFO_RESPONSE_CODE, &answer.status);
	if (answer.status < 200) {
		answer.status = 0;
		answer.trouble = http->trouble;
		if (!*http->trouble ||
		    strchr(http->trouble, '@')) /* a proxy's URL, with its password */
			answer.trouble = libcurl()->easy_strerror(code);
	}
	libcurl()->easy_getinfo(http->handle, CURLINFO_RETRY_AFTER, &retry_after);
	answer.retry_after_ns = MIN(MAX(retry_after, 0), MAX_RETRY_AFTER_S) * NS_PER_S;
	return answer;
}
