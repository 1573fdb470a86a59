/* OTLP/HTTP with protobuf bodies: one resource for each series. */
#include <string.h>
#include <xxhash.h>

#include "format/gzip.h"
#include "push/dictionary.h"
#include "push/protocol.h"

struct encoder {
	const struct part *part;
	const tag_list *user_tags;
	struct pool *pool;
	struct dictionary *dictionary;
};

static Otlp__ValueType *new_type(const struct encoder *encoder, const char *type, const char *unit)
{
	Otlp__ValueType *message = pool_message(encoder->pool, &otlp__value_type__descriptor);

	message->type = dictionary_string(encoder->dictionary, type);
	message->unit = dictionary_string(encoder->dictionary, unit);
	return message;
}

static void add_attribute(const struct encoder *encoder, Otlp__Sample *message, const char *key,
			  string_id value)
{
	const char *text = profile_string(encoder->part->profile, value);

	if (value)
		REPEATED_ADD(message, attributes,
			     dictionary_attribute(encoder->dictionary, key, text));
}

static Otlp__Sample *new_sample(const struct encoder *encoder, const struct sample *sample,
				bool counted)
{
	const struct labels *labels = profile_labels(encoder->part->profile, sample->labels);
	Otlp__Sample *message = pool_message(encoder->pool, &otlp__sample__descriptor);

	message->stack = dictionary_stack(encoder->dictionary, sample->stack);
	REPEATED_SET(encoder->pool, message, values, counted ? sample->count : sample->value);
	REPEATED_RESERVE(encoder->pool, message, attributes, 2);
	add_attribute(encoder, message, "process.executable.name", labels->text[LABEL_PROCESS]);
	add_attribute(encoder, message, "state", labels->text[LABEL_STATE]);
	return message;
}

/* The same each time that it is sent, so that a server can tell a repeat. */
static ProtobufCBinaryData new_id(const struct encoder *encoder, const struct series *series)
{
	const struct part *part = encoder->part;
	const struct profile_info *info = profile_info(part->profile);
	uint64_t key[] = {XXH3_64bits(info->host, strlen(info->host)), info->start_ns, part->end,
			  series - part->series.items};
	XXH128_hash_t id = XXH3_128bits(key, sizeof(key));

	return (ProtobufCBinaryData){sizeof(id),
				     pool_keep(encoder->pool, xmemdup(&id, sizeof(id)))};
}

static Otlp__Profile *new_profile(const struct encoder *encoder, const struct series *series)
{
	const struct profile_info *info = profile_info(encoder->part->profile);
	Otlp__Profile *message = pool_message(encoder->pool, &otlp__profile__descriptor);

	/* A count of periods is the one form that Pyroscope, for one, takes for CPU time. */
	bool counted = strcmp(info->type, "cpu") == 0;

	message->period_type = new_type(encoder, info->type, info->unit);
	message->sample_type =
		counted ? new_type(encoder, "samples", "count") : message->period_type;
	message->period = (int64_t)info->period;
	message->start_ns = info->start_ns;
	message->duration_ns = info->duration_ns;
	message->id = new_id(encoder, series);
	REPEATED_RESERVE(encoder->pool, message, samples, series->count);
	for (size_t i = 0; i < series->count; i++)
		REPEATED_ADD(message, samples, new_sample(encoder, &series->samples[i], counted));
	return message;
}

static Otlp__Resource *new_resource(const struct encoder *encoder, const struct series *series)
{
	struct pool *pool = encoder->pool;
	Otlp__Resource *message = pool_message(pool, &otlp__resource__descriptor);
	cleanup(tags_clear) tag_list tags =
		tags_for(encoder->part->profile, series->source, encoder->user_tags, NAMING_OTLP);

	REPEATED_RESERVE(pool, message, attributes, tags.count);
	array_each(tag, &tags) {
		Otlp__KeyValue *attribute = pool_message(pool, &otlp__key_value__descriptor);

		attribute->key = pool_keep(pool, TAKE_PTR(tag->name));
		attribute->value = pool_message(pool, &otlp__value__descriptor);
		attribute->value->text = pool_keep(pool, TAKE_PTR(tag->value));
		REPEATED_ADD(message, attributes, attribute);
	}
	return message;
}

static Otlp__ResourceProfiles *new_series(const struct encoder *encoder,
					  const struct series *series)
{
	struct pool *pool = encoder->pool;
	Otlp__ResourceProfiles *message = pool_message(pool, &otlp__resource_profiles__descriptor);
	Otlp__ScopeProfiles *scoped = pool_message(pool, &otlp__scope_profiles__descriptor);

	scoped->scope = pool_message(pool, &otlp__scope__descriptor);
	scoped->scope->name = "brood";
	scoped->scope->version = BROOD_VERSION;
	REPEATED_SET(pool, scoped, profiles, new_profile(encoder, series));
	message->resource = new_resource(encoder, series);
	REPEATED_SET(pool, message, scope_profiles, scoped);
	return message;
}

static struct bytes pack_gzipped(const Otlp__Request *request)
{
	struct bytes plain = message_pack(&request->base), packed;
	FILE *out = open_memstream(&packed.data, &packed.size);

	if (out)
		gzip_write(plain.data, plain.size, out);
	if (!out || fclose(out) != 0)
		out_of_memory();
	free(plain.data);
	return packed;
}

static struct bytes encode(const struct part *part, const tag_list *user_tags)
{
	cleanup(pool_clear) struct pool pool = {};
	cleanup(dictionary_freep) struct dictionary *dictionary =
		dictionary_new(part->profile, &pool);
	struct encoder encoder = {part, user_tags, &pool, dictionary};
	Otlp__Request request = OTLP__REQUEST__INIT;

	REPEATED_RESERVE(&pool, &request, resource_profiles, part->series.count);
	array_each(series, &part->series)
		REPEATED_ADD(&request, resource_profiles, new_series(&encoder, series));
	request.dictionary = dictionary_message(dictionary);
	return pack_gzipped(&request);
}

static enum outcome judge_success(struct bytes body, char **said)
{
	Otlp__Response *response = otlp__response__unpack(NULL, body.size, (uint8_t *)body.data);
	const Otlp__PartialSuccess *partial = response ? response->partial_success : NULL;
	bool rejected = partial && partial->rejected_profiles > 0;

	if (partial)
		*said = xstrdup(partial->message);
	otlp__response__free_unpacked(response, NULL);
	return rejected ? OUTCOME_REFUSED : OUTCOME_ACCEPTED;
}

static enum outcome judge(long status, struct bytes body, char **said)
{
	Otlp__Status *error;

	if (status / 100 == 2)
		return judge_success(body, said);
	error = otlp__status__unpack(NULL, body.size, (uint8_t *)body.data);
	if (error && *error->message)
		*said = xstrdup(error->message);
	otlp__status__free_unpacked(error, NULL);

	/* The standard forbids repeating a request after any other status, even 500. */
	return status == 429 || (status >= 502 && status <= 504) ? OUTCOME_TRY_AGAIN
								 : OUTCOME_REFUSED;
}

const struct protocol protocol_otlp = {
	.name = "otlp",
	.path = "/v1development/profiles",
	.headers = (const char *const[]){"Content-Type: application/x-protobuf",
					 "Content-Encoding: gzip", NULL},
	.encode = encode,
	.judge = judge,
};
