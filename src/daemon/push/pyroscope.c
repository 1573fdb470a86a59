/* Pyroscope's push API, as a Connect call: one pprof profile for each series. */
#include <jansson.h>
#include <string.h>

#include "base/memstream.h"
#include "daemon/push/pool.h"
#include "daemon/push/protocol.h"
#include "profile/rewrite.h"
#include "pyroscope.pb-c.h"

static struct profile *profile_like(const struct part *part)
{
	struct profile_info info = *profile_info(part->profile);

	info.start_ns = part->start_ns;

	/* These are the whole host's. */
	info.accounted_ns = 0;
	memset(info.losses, 0, sizeof(info.losses));
	return profile_new(&info);
}

static labels_id import_labels(const struct rewrite *rewrite, labels_id id)
{
	const string_id *text = profile_labels(rewrite->from, id)->text;
	const char *process = profile_string(rewrite->from, text[LABEL_PROCESS]);
	const char *state = profile_string(rewrite->from, text[LABEL_STATE]);
	struct labels labels = {
		.text[LABEL_PROCESS] = profile_add_string(rewrite->to, process),
		.text[LABEL_STATE] = profile_add_string(rewrite->to, state),
	};

	return profile_add_labels(rewrite->to, &labels);
}

static frame_id import_frame(const struct rewrite *rewrite, frame_id id)
{
	struct frame frame = rewrite_import_frame(rewrite, id);
	autofree char *name = part_function_name(rewrite->from, id);

	frame.name = profile_add_string(rewrite->to, name);
	return profile_add_frame(rewrite->to, &frame);
}

static struct profile *profile_of_series(const struct part *part, const struct series *series)
{
	const struct profile *whole = part->profile;
	struct rewrite rewrite = {.from = whole, .to = profile_like(part)};
	autofree frame_id *imported =
		xcalloc(profile_frame_count(whole), sizeof(*imported)); /* +1 */
	autoarray frame_list frames = {};

	for (size_t i = 0; i < series->count; i++) {
		struct sample sample = series->samples[i];
		struct stack stack = profile_stack(whole, sample.stack);

		frames.count = 0;
		for (const frame_id *id = stack.frames; frames.count < stack.depth; id++) {
			if (!imported[*id])
				imported[*id] = import_frame(&rewrite, *id) + 1;
			array_push(&frames, imported[*id] - 1);
		}
		sample.stack =
			profile_add_stack(rewrite.to, (struct stack){frames.items, frames.count});
		sample.labels = import_labels(&rewrite, sample.labels);
		profile_add_sample(rewrite.to, &sample);
	}
	return rewrite.to;
}

static Pyroscope__Profile *new_profile(struct pool *pool, const struct profile *profile)
{
	Pyroscope__Profile *message = pool_message(pool, &pyroscope__profile__descriptor);
	char *pprof;
	FILE *out = memstream_open(&pprof, &message->pprof.len);

	format_by_name("pprof")->write(profile, &FORMAT_OPTIONS_DEFAULT, out);
	fclose(out);
	message->pprof.data = pool_keep(pool, pprof);
	return message;
}

static Pyroscope__Label *new_label(struct pool *pool, const char *name, const char *value)
{
	Pyroscope__Label *label = pool_message(pool, &pyroscope__label__descriptor);

	label->name = pool_keep(pool, xstrdup(name));
	label->value = pool_keep(pool, xstrdup(value));
	return label;
}

static Pyroscope__Series *new_series(struct pool *pool, const struct part *part,
				     const struct series *series)
{
	Pyroscope__Series *message = pool_message(pool, &pyroscope__series__descriptor);
	cleanup(profile_freep) struct profile *profile = profile_of_series(part, series);
	const char *type = profile_info(profile)->type;

	/* Grafana looks for CPU time under this name. */
	if (strcmp(type, "cpu") == 0)
		type = "process_cpu";
	REPEATED_RESERVE(pool, message, labels, 1 + series->tags->count);
	REPEATED_ADD(message, labels, new_label(pool, "__name__", type));
	array_each(tag, series->tags)
		REPEATED_ADD(message, labels, new_label(pool, tag->name, tag->value));
	REPEATED_SET(pool, message, profiles, new_profile(pool, profile));
	return message;
}

static struct bytes encode(const struct part *part)
{
	cleanup(pool_clear) struct pool pool = {};
	Pyroscope__Request request = PYROSCOPE__REQUEST__INIT;

	REPEATED_RESERVE(&pool, &request, series, part->series.count);
	array_each(series, &part->series)
		REPEATED_ADD(&request, series, new_series(&pool, part, series));
	return message_pack(&request.base);
}

static enum receipt read_receipt(struct bytes body, char **remark __attribute__((unused)))
{
	Pyroscope__Response *response =
		pyroscope__response__unpack(NULL, body.size, (uint8_t *)body.data);
	enum receipt receipt = response ? RECEIPT_FULL : RECEIPT_FOREIGN;

	pyroscope__response__free_unpacked(response, NULL);
	return receipt;
}

static char *read_error(struct bytes body)
{
	json_t *error = json_loadb(body.data, body.size, 0, NULL);
	const char *message = json_string_value(json_object_get(error, "message"));
	char *copy = message ? xstrdup(message) : NULL;

	json_decref(error);
	return copy;
}

/* A fault of the profile is always a 400, so any 5xx is a trouble of the server's. */
static bool is_transient(long status)
{
	return status == 408 || status == 429 || status >= 500;
}

const struct protocol protocol_pyroscope = {
	.id = PROTOCOL_PYROSCOPE,
	.name = "pyroscope",
	.path = "/push.v1.PusherService/Push",
	.type = "application/proto",
	.headers = (const char *const[]){"Connect-Protocol-Version: 1", NULL},
	.naming = NAMING_PYROSCOPE,
	.encode = encode,
	.read_receipt = read_receipt,
	.read_error = read_error,
	.is_transient = is_transient,
};
