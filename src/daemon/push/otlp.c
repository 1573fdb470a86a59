/* OTLP/HTTP with protobuf bodies: one resource for each series. */
#include <string.h>
#include <xxhash.h>

#include "daemon/push/dictionary.h"
#include "daemon/push/protocol.h"

struct encoder {
	const struct part *part;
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

static Otlp__Sample *new_sample(const struct encoder *encoder, const struct sample *sample,
				uint64_t value)
{
	const struct profile *profile = encoder->part->profile;
	struct labels labels = profile_labels(profile, sample->labels);
	Otlp__Sample *message = pool_message(encoder->pool, &otlp__sample__descriptor);
	const char *trace_id = "", *span_id = "";

	message->stack = dictionary_stack(encoder->dictionary, sample->stack);
	REPEATED_SET(encoder->pool, message, values, value);
	REPEATED_RESERVE(encoder->pool, message, attributes, labels.count);
	array_each(label, &labels) {
		const char *name = label->key == LABEL_PROCESS
					   ? "process.executable.name"
					   : profile_string(profile, label->key);
		const char *text = profile_string(profile, label->text);

		if (strcmp(name, TRACE_ID_LABEL) == 0)
			trace_id = text;
		else if (strcmp(name, SPAN_ID_LABEL) == 0)
			span_id = text;
		else
			REPEATED_ADD(message, attributes,
				     dictionary_attribute(encoder->dictionary, name, text));
	}
	message->link = dictionary_link(encoder->dictionary, trace_id, span_id);
	return message;
}

/* The same each time that it is sent, so that a server can tell a repeat. */
static ProtobufCBinaryData new_id(const struct encoder *encoder, const struct series *series)
{
	const struct part *part = encoder->part;
	const struct profile_info *info = profile_info(part->profile);
	uint64_t key[] = {XXH3_64bits(info->host, strlen(info->host)), info->start_ns,
			  part->after.samples, series - part->series.items};

	/* A memory profile starts with the one that it is beside. */
	XXH128_hash_t id =
		XXH3_128bits_withSeed(key, sizeof(key), measure_is_level(&info->measure));

	return (ProtobufCBinaryData){sizeof(id),
				     pool_keep(encoder->pool, xmemdup(&id, sizeof(id)))};
}

static Otlp__Profile *new_profile(const struct encoder *encoder, const struct series *series)
{
	const struct profile_info *info = profile_info(encoder->part->profile);
	Otlp__Profile *message = pool_message(encoder->pool, &otlp__profile__descriptor);

	/* A count of periods is the one form that Pyroscope, for one, takes for CPU time. */
	bool counted = measure_is(&info->measure, "cpu");
	uint64_t unit = counted ? info->period : 1, carried = unit / 2;

	message->period_type =
		new_type(encoder, measure_period_type(&info->measure), info->measure.unit);
	message->sample_type = counted ? new_type(encoder, "samples", "count")
				       : new_type(encoder, info->measure.type, info->measure.unit);
	message->period = (int64_t)info->period;
	message->start_ns = encoder->part->start_ns;
	message->duration_ns = info->duration_ns;
	message->id = new_id(encoder, series);
	REPEATED_RESERVE(encoder->pool, message, samples, series->count);

	/* A sample may weigh more than a period, and what is rounded off goes to the next. */
	for (const struct sample *sample = series->samples; message->n_samples < series->count;
	     sample++) {
		Otlp__Sample *encoded =
			new_sample(encoder, sample, (carried + sample->weight) / unit);

		carried = (carried + sample->weight) % unit;
		REPEATED_ADD(message, samples, encoded);
	}
	return message;
}

static Otlp__Resource *new_resource(const struct encoder *encoder, const struct series *series)
{
	struct pool *pool = encoder->pool;
	Otlp__Resource *message = pool_message(pool, &otlp__resource__descriptor);

	REPEATED_RESERVE(pool, message, attributes, series->tags->count);
	array_each(tag, series->tags) {
		Otlp__KeyValue *attribute = pool_message(pool, &otlp__key_value__descriptor);

		attribute->key = tag->name;
		attribute->value = pool_message(pool, &otlp__value__descriptor);
		attribute->value->text = tag->value;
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

static struct bytes encode(const struct part *part)
{
	cleanup(pool_clear) struct pool pool = {};
	cleanup(dictionary_freep) struct dictionary *dictionary =
		dictionary_new(part->profile, &pool);
	struct encoder encoder = {part, &pool, dictionary};
	Otlp__Request request = OTLP__REQUEST__INIT;

	REPEATED_RESERVE(&pool, &request, resource_profiles, part->series.count);
	array_each(series, &part->series)
		REPEATED_ADD(&request, resource_profiles, new_series(&encoder, series));
	request.dictionary = dictionary_message(dictionary);
	return message_pack(&request.base);
}

static enum receipt read_receipt(struct bytes body, char **remark)
{
	Otlp__Response *response = otlp__response__unpack(NULL, body.size, (uint8_t *)body.data);
	const Otlp__PartialSuccess *partial = response ? response->partial_success : NULL;
	enum receipt receipt = response ? RECEIPT_FULL : RECEIPT_FOREIGN;

	if (partial)
		*remark = xstrdup(partial->message);
	if (partial && partial->rejected_profiles > 0)
		receipt = RECEIPT_PARTIAL;
	otlp__response__free_unpacked(response, NULL);
	return receipt;
}

static char *read_error(struct bytes body)
{
	Otlp__Status *error = otlp__status__unpack(NULL, body.size, (uint8_t *)body.data);
	char *message = error && *error->message ? xstrdup(error->message) : NULL;

	otlp__status__free_unpacked(error, NULL);
	return message;
}

/* The standard forbids repeating a request after any other status, even 500. */
static bool is_transient(long status)
{
	return status == 429 || (status >= 502 && status <= 504);
}

const struct protocol protocol_otlp = {
	.id = PROTOCOL_OTLP,
	.name = "otlp",
	.path = "/v1development/profiles",
	.type = "application/x-protobuf",
	.headers = (const char *const[]){NULL},
	.takes_gzip = true,
	.naming = NAMING_OTLP,
	.encode = encode,
	.read_receipt = read_receipt,
	.read_error = read_error,
	.is_transient = is_transient,
};
