#include "daemon/push/verdict.h"

#include <string.h>
#include <sys/param.h>

#include "base/text.h"

#define MAX_QUOTED ((size_t)400)

#define ASK_FOR_HTTP_PORT \
	"Give --push the HTTP port: usually 4040 for Pyroscope, and 4318 for a Collector"

/* Pyroscope answers 429 for several limits, by either protocol. Only its words tell them apart. */
static const struct {
	const char *words;
	enum outcome outcome;
} pyroscope_limits[] = {
	{"push rate limit", OUTCOME_TRY_AGAIN}, /* first, since an answer may name several */
	{"http.MaxBytesReader limit", OUTCOME_TOO_LARGE},
	{"batched profile payload size exceeds limit", OUTCOME_TOO_LARGE},

	/* It has taken the series that it knows, and the others may never find room. */
	{"active series limit exceeded", OUTCOME_REFUSED},
};

static char *quote(long status, const char *said, const header_list *headers)
{
	autofree char *quoted = xstrndup(said, 2 * MAX_QUOTED);

	/* Before the cut, which could leave too little of a value to recognise. */
	headers_hide(headers, quoted);
	quoted[MIN(strcspn(quoted, "\r\n"), MAX_QUOTED)] = '\0';
	return xasprintf("HTTP %ld%s%s", status, *quoted ? ": " : "", quoted);
}

static struct verdict advise(enum outcome outcome, long status, const char *advice)
{
	return (struct verdict){outcome, xasprintf("HTTP %ld. %s", status, advice)};
}

static bool has_type(const struct http_answer *answer, const char *type)
{
	size_t length = strcspn(answer->type, "; \t");

	return length == strlen(type) && strncasecmp(answer->type, type, length) == 0;
}

/* Success is an empty message, whose type not every server gets right. */
static bool is_empty_message(const struct http_answer *answer)
{
	const char *body = answer->body.data;

	if (has_type(answer, "application/json") && text_after(body, "{}"))
		return !body[2 + strspn(body + 2, "\r\n")];
	return !answer->body.size && !has_type(answer, "text/html");
}

static struct verdict on_success(const struct http_answer *answer, const struct protocol *protocol,
				 const header_list *headers)
{
	bool is_own = has_type(answer, protocol->type);
	autofree char *remark = NULL;
	enum receipt receipt =
		is_own ? protocol->read_receipt(answer->body, &remark) : RECEIPT_FOREIGN;

	if (is_empty_message(answer))
		return (struct verdict){OUTCOME_ACCEPTED, NULL};
	if (is_own && answer->body.size == HTTP_MAX_BODY)
		return advise(OUTCOME_REFUSED, answer->status, "The answer is too long to read");
	if (receipt == RECEIPT_FOREIGN)
		return advise(
			OUTCOME_TRY_AGAIN, answer->status,
			"The answer is not the protocol's, and may be a sign-in page. Check the URL of --push, and --push-headers");
	if (receipt == RECEIPT_PARTIAL)
		return (struct verdict){OUTCOME_REFUSED, quote(answer->status, remark, headers)};
	return (struct verdict){OUTCOME_ACCEPTED,
				remark && *remark ? quote(answer->status, remark, headers) : NULL};
}

static enum outcome outcome_of_error(long status, const char *said, const struct protocol *protocol)
{
	if (status == 413)
		return OUTCOME_TOO_LARGE;
	for (size_t i = 0; (status == 400 || status == 429) && i < ARRAY_SIZE(pyroscope_limits);
	     i++)
		if (strstr(said, pyroscope_limits[i].words))
			return pyroscope_limits[i].outcome;
	return protocol->is_transient(status) ? OUTCOME_TRY_AGAIN : OUTCOME_REFUSED;
}

static struct verdict on_error(const struct http_answer *answer, const struct protocol *protocol,
			       const header_list *headers)
{
	autofree char *message = protocol->read_error(answer->body);
	const char *said = message ?: answer->body.data;

	return (struct verdict){outcome_of_error(answer->status, said, protocol),
				quote(answer->status, said, headers)};
}

struct verdict verdict_on(const struct http_answer *answer, const struct protocol *protocol,
			  const header_list *headers)
{
	long status = answer->status;

	if (answer->is_not_http)
		return (struct verdict){
			OUTCOME_TRY_AGAIN,
			xstrdup("the answer is not HTTP/1, so this may be a port for gRPC or for https. " ASK_FOR_HTTP_PORT)};
	if (!status)
		return (struct verdict){OUTCOME_TRY_AGAIN, xstrdup(answer->trouble)};
	if (text_after(answer->type, "application/grpc"))
		return advise(OUTCOME_TRY_AGAIN, status,
			      "This is a port for gRPC. " ASK_FOR_HTTP_PORT);

	/* Tokens get renewed. The body might quote a password, decoded past recognition. */
	if (status == 401 || status == 403 || status == 407 || status == 511)
		return advise(OUTCOME_TRY_AGAIN, status, "Check the credentials in --push-headers");
	if (status == 302 || status == 303)
		return advise(
			OUTCOME_TRY_AGAIN, status,
			"Redirections aren't followed, and this may be to a sign-in page. Check the URL of --push, and --push-headers");
	if (status / 100 == 3)
		return advise(OUTCOME_REFUSED, status,
			      "Redirections aren't followed: give --push the new URL");
	return (status / 100 == 2 ? on_success : on_error)(answer, protocol, headers);
}
