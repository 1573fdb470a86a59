#include "daemon/push/http.h"

#include <string.h>
#include <sys/param.h>

#include "daemon/push/libcurl.h"

#define POLL_MS 100
#define MAX_RETRY_AFTER_S 3600

struct http {
	CURL *handle;
	CURLM *multi; /* since curl_easy_perform() can take a second to notice a deadline */
	char *type_header;
	bool is_gzipped;
	const char *const *headers;
	const _Atomic uint64_t *deadline;
	char trouble[CURL_ERROR_SIZE];
	ARRAY(char) body;
};

#define SET(http, option, value) libcurl()->easy_setopt((http)->handle, CURLOPT_##option, value)

/* libcurl's texts come from malloc(), unless it is given another allocator. */
char *http_host(const char *url)
{
	CURLU *parts = libcurl()->url();
	char *host = NULL;

	if (parts && libcurl()->url_set(parts, CURLUPART_URL, url, 0) == CURLUE_OK)
		libcurl()->url_get(parts, CURLUPART_HOST, &host, 0);
	libcurl()->url_cleanup(parts);
	return host;
}

char *http_unescape(const char *text)
{
	int length;
	autofree char *decoded = libcurl()->easy_unescape(NULL, text, 0, &length);

	return decoded && strlen(decoded) == (size_t)length ? TAKE_PTR(decoded) : NULL;
}

static size_t keep_body(char *bytes, size_t one, size_t size, void *context)
{
	struct http *http = context;
	size_t kept = MIN(size, HTTP_MAX_BODY - http->body.count);

	array_reserve(&http->body, kept + 1);
	memcpy(http->body.items + http->body.count, bytes, kept);
	http->body.count += kept;

	/* Taking less ends the transfer, and by now the status is known. */
	return one * kept;
}

struct http *http_new(const struct http_options *options)
{
	struct http *http = xnew(struct http);

	http->handle = libcurl()->easy_init();
	http->multi = libcurl()->multi_init();
	if (!http->handle || !http->multi)
		out_of_memory();
	http->type_header = xasprintf("Content-Type: %s", options->type);
	http->is_gzipped = options->is_gzipped;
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
#if CURL_AT_LEAST_VERSION(7, 87, 0)
	SET(http, QUICK_EXIT, 1L); /* or a name server that doesn't answer would hold up a stop */
#endif
	if (options->ca_file) {
		SET(http, CAINFO, options->ca_file);
		SET(http, CAPATH, NULL);
	}
	if (options->certificate_file) {
		SET(http, SSLCERT, options->certificate_file);
		SET(http, SSLKEY, options->key_file);
		SET(http, KEYPASSWD, ""); /* or OpenSSL would ask for one on the terminal */
	}
	return http;
}

void http_free(struct http *http)
{
	if (!http)
		return;
	libcurl()->easy_cleanup(http->handle);
	libcurl()->multi_cleanup(http->multi);
	free(http->type_header);
	array_free(&http->body);
	free(http);
}

static void append(struct curl_slist **list, const char *header)
{
	*list = libcurl()->slist_append(*list, header);
	if (!*list)
		out_of_memory();
}

/* CURLE_ABORTED_BY_CALLBACK at the deadline. */
static CURLcode transfer(struct http *http)
{
	CURLMcode trouble = libcurl()->multi_add_handle(http->multi, http->handle);
	CURLcode code = CURLE_ABORTED_BY_CALLBACK;
	int count;

	while (!trouble && clock_ns(CLOCK_MONOTONIC) < *http->deadline) {
		const CURLMsg *done;

		trouble = libcurl()->multi_perform(http->multi, &count);
		done = libcurl()->multi_info_read(http->multi, &count);
		if (done) {
			code = done->data.result;
			break;
		}
		trouble = trouble ?: libcurl()->multi_poll(http->multi, NULL, 0, POLL_MS, NULL);
	}
	libcurl()->multi_remove_handle(http->multi, http->handle);
	return trouble ? CURLE_FAILED_INIT : code;
}

static CURLcode perform(struct http *http, const header_list *headers, struct bytes body)
{
	struct curl_slist *list = NULL;
	CURLcode code;

	append(&list, "Expect:"); /* which would cost a round trip */
	append(&list, http->type_header);
	if (http->is_gzipped)
		append(&list, "Content-Encoding: gzip");
	for (const char *const *header = http->headers; *header; header++)
		append(&list, *header);
	array_each(header, headers)
		append(&list, *header);

	SET(http, HTTPHEADER, list);
	SET(http, POSTFIELDS, body.data);
	SET(http, POSTFIELDSIZE_LARGE, (curl_off_t)body.size);
	code = transfer(http);
	SET(http, HTTPHEADER, NULL);
	libcurl()->slist_free_all(list);
	return code;
}

static const char *explain(const struct http *http, CURLcode code)
{
	if (code == CURLE_ABORTED_BY_CALLBACK)
		return "it had not answered when brood was stopped or reloaded";
	if (!*http->trouble || strchr(http->trouble, '@')) /* a proxy's URL, with its password */
		return libcurl()->easy_strerror(code);
	return http->trouble;
}

struct http_answer http_post(struct http *http, const header_list *headers, struct bytes body)
{
	struct http_answer answer = {};
	curl_off_t retry_after = 0;
	CURLcode code;

	http->body.count = 0;
	*http->trouble = '\0';
	code = perform(http, headers, body);
	array_push(&http->body, '\0');
	answer.body = (struct bytes){http->body.items, http->body.count - 1};

	/* A status stands even if the rest was cut off. An aborted request may never have begun. */
	if (code != CURLE_ABORTED_BY_CALLBACK && code != CURLE_FAILED_INIT)
		libcurl()->easy_getinfo(http->handle, CURLINFO_RESPONSE_CODE, &answer.status);
	if (answer.status < 200) {
		answer.status = 0;
		answer.trouble = explain(http, code);
		answer.is_not_http = code == CURLE_UNSUPPORTED_PROTOCOL;
	}
	libcurl()->easy_getinfo(http->handle, CURLINFO_CONTENT_TYPE, &answer.type);
	answer.type = answer.type ?: "";
	libcurl()->easy_getinfo(http->handle, CURLINFO_RETRY_AFTER, &retry_after);
	answer.retry_after_ns = MIN(MAX(retry_after, 0), MAX_RETRY_AFTER_S) * NS_PER_S;
	return answer;
}
