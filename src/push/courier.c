#include "push/courier.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/param.h>

#include "base/log.h"
#include "base/root.h"
#include "format/read.h"
#include "push/http.h"

#define USUAL_TIMEOUT_NS (30 * NS_PER_S)
#define MAX_QUOTED ((size_t)400)

struct courier {
	const struct push_settings *settings;
	const struct protocol *protocol;
	const struct queue *queue;
	struct push_counts *counts;
	char *url;
	struct http *http;
};

struct courier *courier_new(const struct push_settings *settings, const char *target,
			    const struct queue *queue, struct push_counts *counts,
			    const _Atomic uint64_t *deadline)
{
	struct courier *courier = xnew(struct courier);

	courier->settings = settings;
	courier->protocol = target_protocol(target);
	courier->queue = queue;
	courier->counts = counts;
	courier->url = target_url(target);
	courier->http = http_new(&(struct http_options){
		.url = courier->url,
		.headers = courier->protocol->headers,
		.ca_file = settings->ca_file,
		.timeout_ns = settings->timeout_ns ?: USUAL_TIMEOUT_NS,
		.deadline = deadline,
	});
	return courier;
}

void courier_free(struct courier *courier)
{
	if (!courier)
		return;
	http_free(courier->http);
	free(courier->url);
	free(courier);
}

const char *courier_url(const struct courier *courier)
{
	return courier->url;
}

static char *describe(long status, const char *said, const header_list *headers)
{
	autofree char *quoted = xstrndup(said, 2 * MAX_QUOTED);

	/* These might quote a password that was decoded, and so can't be recognised. */
	if (status == 401 || status == 403 || status == 407)
		return xasprintf("HTTP %ld. Check the credentials in --push-headers", status);
	if (status / 100 == 3)
		return xasprintf("HTTP %ld. Redirections aren't followed: give --push the new URL",
				 status);
	/* Before the cut, which could leave too little of a value to recognise. */
	headers_hide(headers, quoted);
	quoted[MIN(strcspn(quoted, "\r\n"), MAX_QUOTED)] = '\0';
	return xasprintf("HTTP %ld%s%s", status, *quoted ? ": " : "", quoted);
}

static bool send_part(struct courier *courier, const char *file, const struct part *part,
		      const header_list *headers, struct setback *setback)
{
	struct bytes body = courier->protocol->encode(part, &courier->settings->tags);
	struct http_answer answer = http_post(courier->http, headers, body);
	autofree char *said = NULL, *description = NULL;
	enum outcome outcome;

	free(body.data);
	if (!answer.status) {
		setback->why = xstrdup(answer.trouble);
		return false;
	}
	outcome = courier->protocol->judge(answer.status, answer.body, &said);
	description = describe(answer.status, said ?: answer.body.data, headers);
	if (outcome == OUTCOME_TRY_AGAIN) {
		*setback = (struct setback){TAKE_PTR(description), answer.retry_after_ns};
		return false;
	}
	courier->counts->accepted += outcome == OUTCOME_ACCEPTED;
	courier->counts->refused += outcome == OUTCOME_REFUSED;
	if (outcome == OUTCOME_REFUSED)
		log_warning("%s refused %s, which won't be sent again: %s", courier->url, file,
			    description);
	else if (said && *said)
		log_warning("%s took %s, but remarks: %s", courier->url, file, description);
	return true;
}

static bool send_parts(struct courier *courier, const struct stored_name *name, struct parts *parts,
		       const header_list *headers, struct setback *setback)
{
	autofree char *file = stored_name_format(name);
	size_t start = queue_progress(courier->queue, name);
	const struct part *part;

	for (size_t done = start; (part = parts_after(parts, done)); done = part->end) {
		if (done > start)
			queue_note_progress(courier->queue, name, done);
		if (!send_part(courier, file, part, headers, setback))
			return false;
	}
	return true;
}

/* A planted link could send away any file, and a pipe would hold the thread for good. */
static int read_stored(const char *folder, const char *file, struct profile **ret, char **why)
{
	autoclose int folder_fd = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
	autoclose int fd = folder_fd < 0 ? -errno : root_open(folder_fd, file, ROOT_REFUSE_LINK);

	if (fd >= 0)
		return profile_read_fd(fd, file, NULL, ret, why);
	*why = xstrdup(fd == -EMEDIUMTYPE ? "it is no regular file" : strerror(-fd));
	return fd;
}

bool courier_deliver(struct courier *courier, const struct stored_name *name,
		     struct setback *setback)
{
	const char *headers_file = courier->settings->headers_file;
	autofree char *file = stored_name_format(name), *why = NULL;
	autofree char *path = xasprintf("%s/%s", courier->queue->folder, file);
	cleanup(headers_clear) header_list headers = {};
	cleanup(parts_freep) struct parts *parts = NULL;
	struct profile *profile;
	int r;

	/* Anew each time, so that a token can be renewed without telling brood. */
	if (headers_file &&
	    headers_read(headers_file, courier->protocol->name, &headers, &setback->why) < 0)
		return false;

	r = read_stored(courier->queue->folder, file, &profile, &why);
	if (r == -ENOENT || r == -EMFILE || r == -ENFILE) {
		setback->why = xasprintf("%s: %s", path, why);
		return false;
	}
	if (r < 0) {
		log_warning("%s won't be sent to %s: %s", path, courier->url, why);
		courier->counts->dropped++;
		return true;
	}
	parts = parts_new(profile);
	return send_parts(courier, name, parts, &headers, setback);
}
