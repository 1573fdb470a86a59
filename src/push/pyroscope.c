/* Pyroscope's push API, as a Connect call: one pprof profile for each series. */
#include <jansson.h>
#include <string.h>

#include "profile/rewrite.h"
#include "push/pool.h"
#include "push/protocol.h"
#include "pyroscope.pb-c.h"

/* Pyroscope refuses a sample type with a dash. */
static struct profile *profile_like(const struct profile *whole)
{
	struct profile_info info = *profile_info(whole);

	for (char *dash = info.type; (dash = strchr(dash, '-'));)
		*dash = '_';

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

static struct profile *profile_of_series(const struct profile *whole, const struct series *series)
{
	struct rewrite rewrite = {.from = whole, .to = profile_like(whole)};
	autofree frame_id *imported =
		xcalloc(profile_frame_count(whole), sizeof(*imported)); /* +1 */
	autoarray frame_list frames = {};

	for (size_t i = 0; i < series->count; i++) {
		struct sample sample = series->samples[i];
		struct stack stack = profile_stack(whole, sample.stack);

		frames.count = 0;
		for (const frame_id *id = stack.frames; frames.count < stack.depth; id++) {
			if (!imported[*id]) {
				struct frame frame = rewrite_import_frame(&rewrite, *id);

				imported[*id] = profile_add_frame(rewrite.to, &frame) + 1;
			}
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
	FILE *out = open_memstream(&pprof, &message->pprof.len);

	if (!out || format_by_name("pprof")->write(profile, &FORMAT_OPTIONS_DEFAULT, out) < 0 ||
	    fclose(out) != 0)
		out_of_memory();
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

static Pyroscope__Series *new_series(struct pool *pool, const struct profile *whole,
				     const struct series *series, const tag_list *user_tags)
{
	Pyroscope__Series *message = pool_message(pool, &pyroscope__series__descriptor);
	cleanup(profile_freep) struct profile *profile = profile_of_series(whole, series);
	cleanup(tags_clear) tag_list tags =
		tags_for(whole, series->source, user_tags, NAMING_PYROSCOPE);
	const char *type = profile_info(profile)->type;

	/* Grafana looks for CPU time under this name. */
	if (strcmp(type, "cpu") == 0)
		type = "process_cpu";
	REPEATED_RESERVE(pool, message, labels, 1 + tags.count);
	REPEATED_ADD(message, labels, new_label(pool, "__name__", type));
	array_each(tag, &tags)
		REPEATED_ADD(message, labels, new_label(pool, tag->name, tag->value));
	REPEATED_SET(pool, message, profiles, new_profile(pool, profile));
	return message;
}

static struct bytes encode(const struct part *part, const tag_list *user_tags)
{
	cleanup(pool_clear) struct pool pool = {};
	Pyroscope__Request request = PYROSCOPE__REQUEST__INIT;

	REPEATED_RESERVE(&pool, &request, series, part->series.count);
	array_each(series, &part->series)
		REPEATED_ADD(&request, series, new_series(&pool, part->profile, series, user_tags));
	return message_pack(&request.base);
}

static enum outcome judge(long status, struct bytes body, char **said)
{
	json_t *error = json_loadb(body.data, body.size, 0, NULL);
	const char *message = json_string_value(json_object_get(error, "message"));

	if (message)
		*said = xstrdup(message);
	json_decref(error);
	if (status / 100 == 2)
		return OUTCOME_ACCEPTED;

	/* A fault of the profile is always a 400, so any 5xx is a trouble of the server's. */
	return status == 408 || status == 429 || status >= 500 ? OUTCOME_TRY_AGAIN
							       : OUTCOME_REFUSED;
}

const struct protocol protocol_pyroscope = {
	.name = "pyroscope",
	.path = "/push.v1.PusherService/Push",
	.headers = (const char *const[]){"Content-Type: application/proto",
					 "Connect-Protocol-Version: 1", NULL},
	.encode = encode,
	.judge = judge,
};
