#include "daemon/push/uploader.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

#include "base/log.h"
#include "base/memstream.h"
#include "base/root.h"
#include "daemon/push/verdict.h"
#include "output/gzip.h"
#include "output/read.h"

#define USUAL_TIMEOUT_NS (30 * NS_PER_S)

/* A server for which even this is too large is set up wrong, and the profile is not to blame. */
#define MIN_PART_BYTES KIB(8)

static bool is_gzipped(const struct push_server *server)
{
	return server->protocol->takes_gzip && !server->is_uncompressed;
}

struct uploader uploader_for(const struct push_server *server, const char *folder,
			     struct push_counts *counts, const _Atomic uint64_t *deadline)
{
	struct uploader uploader = {
		.server = push_server_copy(server),
		.folder = xstrdup(folder),
		.counts = counts,
	};

	uploader.queue = (struct queue){uploader.folder, server->protocol->name};
	uploader.http = http_new(&(struct http_options){
		.url = server->url,
		.type = server->protocol->type,
		.is_gzipped = is_gzipped(server),
		.headers = server->protocol->headers,
		.ca_file = server->ca_file,
		.certificate_file = server->certificate_file,
		.key_file = server->key_file,
		.timeout_ns = server->timeout_ns ?: USUAL_TIMEOUT_NS,
		.deadline = deadline,
	});
	return uploader;
}

void uploader_clear(struct uploader *uploader)
{
	http_free(uploader->http);
	push_server_clear(&uploader->server);
	free(uploader->folder);
}

static struct bytes encode(const struct push_server *server, const struct part *part)
{
	struct bytes plain = server->protocol->encode(part), packed;
	FILE *out;

	if (!is_gzipped(server))
		return plain;
	out = memstream_open(&packed.data, &packed.size);
	gzip_write(plain.data, plain.size, out);
	fclose(out);
	free(plain.data);
	return packed;
}

/* One try at one profile. */
struct delivery {
	const char *file;
	const header_list *headers;
	struct progress progress;
	bool warned; /* of a refusal, which its other parts are likely to share */
};

static enum outcome settle_too_large(const struct part *part, struct progress progress)
{
	if (part->bytes <= MIN_PART_BYTES)
		return OUTCOME_TRY_AGAIN;
	return part->after.samples - progress.samples > 1 ? OUTCOME_TOO_LARGE : OUTCOME_REFUSED;
}

/* Moves the progress on, or sets the failure. */
static bool send_part(struct uploader *uploader, struct delivery *delivery, const struct part *part,
		      struct failure *failure)
{
	struct bytes body = encode(&uploader->server, part);
	struct http_answer answer = http_post(uploader->http, delivery->headers, body);
	struct verdict verdict = verdict_on(&answer, uploader->server.protocol, delivery->headers);
	enum log_level level = delivery->warned ? LOG_LEVEL_DEBUG : LOG_LEVEL_WARNING;
	autofree char *why = verdict.why;

	free(body.data);
	if (verdict.outcome == OUTCOME_TOO_LARGE)
		verdict.outcome = settle_too_large(part, delivery->progress);
	switch (verdict.outcome) {
	case OUTCOME_TRY_AGAIN:
		*failure = (struct failure){TAKE_PTR(why), answer.retry_after_ns};
		return false;
	case OUTCOME_TOO_LARGE:
		uploader->counts->failed++;
		log_debug("%s gets %s in smaller requests, after %s", uploader->server.url,
			  delivery->file, why);
		delivery->progress.max_bytes = part->bytes / 2;
		return true;
	case OUTCOME_REFUSED:
		uploader->counts->refused++;
		delivery->warned = true;
		log_message(level, "%s refused %s, which won't be sent again: %s",
			    uploader->server.url, delivery->file, why);
		break;
	case OUTCOME_ACCEPTED:
		uploader->counts->accepted++;
		if (why)
			log_warning("%s took %s, but remarks: %s", uploader->server.url,
				    delivery->file, why);
		break;
	}
	delivery->progress = part->after;
	return true;
}

static bool send_parts(struct uploader *uploader, const struct stored_name *name,
		       struct parts *parts, const header_list *headers, struct failure *failure)
{
	autofree char *file = stored_name_format(name);
	struct delivery delivery = {file, headers,
				    .progress = queue_progress(&uploader->queue, name)};
	const struct part *part;

	/* Noted ahead of each request, so that a repeat after any restart is the same request. */
	for (bool is_first = true; (part = parts_next(parts, delivery.progress));
	     is_first = false) {
		if (!is_first)
			queue_note_progress(&uploader->queue, name, delivery.progress);
		if (!send_part(uploader, &delivery, part, failure))
			return false;
	}
	return true;
}

/* A planted link could send away any file, and a pipe would hold the thread for good. */
static int read_stored(const char *folder, const char *file, struct profile **ret, char **why)
{
	autoclose int folder_fd = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
	struct stat status;
	autoclose int fd = open_regular(
		folder_fd < 0 ? -errno : root_find(folder_fd, file, O_NOFOLLOW), &status);

	if (fd >= 0)
		return profile_read_fd(fd, file, NULL, ret, why);
	*why = xstrdup(fd == -EMEDIUMTYPE ? "it is no regular file" : strerror(-fd));
	return fd;
}

bool uploader_deliver(struct uploader *uploader, const struct stored_name *name,
		      struct failure *failure)
{
	const char *headers_file = uploader->server.headers_file;
	autofree char *file = stored_name_format(name), *why = NULL;
	autofree char *path = xasprintf("%s/%s", uploader->folder, file);
	cleanup(headers_clear) header_list headers = {};
	cleanup(parts_freep) struct parts *parts = NULL;
	struct profile *profile;
	int r;

	/* Anew each time, so that a token can be renewed without telling brood. */
	if (headers_file && headers_read(headers_file, uploader->server.protocol->name, &headers,
					 &failure->why) < 0)
		return false;
	headers_add_missing(&headers, &uploader->server.headers);

	r = read_stored(uploader->folder, file, &profile, &why);
	if (r == -ENOENT || r == -EMFILE || r == -ENFILE) {
		failure->why = xasprintf("%s: %s", path, why);
		return false;
	}
	if (r < 0) {
		log_warning("%s won't be sent to %s: %s", path, uploader->server.url, why);
		uploader->counts->dropped++;
		return true;
	}
	parts = parts_new(profile, &uploader->server.tags, uploader->server.protocol->naming);
	return send_parts(uploader, name, parts, &headers, failure);
}
