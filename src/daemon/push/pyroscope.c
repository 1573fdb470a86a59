/* Pyroscope's push API, as a Connect call: one pprof profile for each series. */
#include <jansson.h>
#include <string.h>

#include "base/memstream.h"
#include "daemon/push/pool.h"
#include "daemon/push/protocol.h"
#include "output/format.h"
#include "profile/rewrite.h"
#include "pyroscope.pb-c.h"

static void name_in_full(const struct rewrite *rewrite, frame_id id, frame_list *out)
{
	struct frame frame = rewrite_import_frame(rewrite, id);
	autofree char *name = part_function_name(rewrite->from, id);

	frame.name = profile_add_string(rewrite->to, name);
	array_push(out, profile_add_frame(rewrite->to, &frame));
}

static Pyroscope__Profile *new_profile(struct pool *pool, const struct part *part,
				       const struct series *series)
{
	Pyroscope__Profile *message = pool_message(pool, &pyroscope__profile__descriptor);
	cleanup(profile_freep) struct profile *profile = profile_new(profile_info(part->profile));
	struct profile_info *info = profile_edit_info(profile);
	char *pprof;
	FILE *out = memstream_open(&pprof, &message->pprof.len);

	info->start_ns = part->start_ns;

	/* These are the whole host's. */
	info->accounted_ns = info->accounted_bytes = 0;
	memset(info->losses, 0, sizeof(info->losses));

	rewrite_run(&(struct rewrite){.from = part->profile,
				      .to = profile,
				      .only = series->samples,
				      .only_count = series->count,
				      .frame = name_in_full});
	pprof_format.write(profile, &FORMAT_OPTIONS_DEFAULT, out);
	fclose(out);
	message->pprof.data = pool_keep(pool, pprof);
	return message;
}

static Pyroscope__Label *new_label(struct pool *pool, const char *name, const char *value)
{
	Pyroscope__Label *label = pool_message(pool, &pyroscope__label__descriptor);

	label->name = (char *)name;
	label->value = (char *)value;
	return label;
}

/* Grafana looks for CPU time and for memory under these names. */
static const char *name_of(const struct measure *measure)
{
	if (measure_is_level(measure))
		return "memory";
	return measure_is(measure, "cpu") ? "process_cpu" : measure->type;
}

static Pyroscope__Series *new_series(struct pool *pool, const struct part *part,
				     const struct series *series)
{
	Pyroscope__Series *message = pool_message(pool, &pyroscope__series__descriptor);
	const char *type = name_of(&profile_info(part->profile)->measure);

	REPEATED_RESERVE(pool, message, labels, 1 + series->tags->count);
	REPEATED_ADD(message, labels, new_label(pool, "__name__", type));
	array_each(tag, series->tags)
		REPEATED_ADD(message, labels, new_label(pool, tag->name, tag->value));
	REPEATED_SET(pool, message, profiles, new_profile(pool, part, series));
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
