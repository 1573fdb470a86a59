#include "output/formats/pprof/message.h"

#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "base/text.h"

void pprof_message_clear(struct pprof_message *message)
{
	pprof_tables_clear(&message->tables);
	interner_clear(&message->interpreters);
	interner_clear(&message->embedders);
}

const char *pprof_message_text(struct pprof_message *message, uint64_t index)
{
	const struct pprof_tables *tables = &message->tables;

	if (index < tables->strings.count)
		return tables->text.items + tables->strings.items[index];
	message->broken = true;
	return "";
}

/* 0 if it is no unit of time. */
static uint64_t nanoseconds_in(const char *unit)
{
	static const char *const units[][2] = {
		{"nanoseconds", "ns"},
		{"microseconds", "us"},
		{"milliseconds", "ms"},
		{"seconds", "s"},
	};
	uint64_t ns = 1;

	for (size_t i = 0; i < ARRAY_SIZE(units); i++, ns *= 1000)
		if (strcmp(unit, units[i][0]) == 0 || strcmp(unit, units[i][1]) == 0)
			return ns;
	return 0;
}

/* In brood's copy of another tool's heap profile, the period has the samples' own type. */
static bool is_memory(const struct measure *measure, const char *tick_type)
{
	return measure_is(measure, measure_memory.type) &&
	       strcmp(measure->unit, measure_memory.unit) == 0 && tick_type &&
	       strcmp(tick_type, measure_period_type(&measure_memory)) == 0;
}

/* The standard says to show the default type of value, or else the last. */
static void choose_values(struct pprof_message *message, struct profile_info *info)
{
	const struct pprof_tables *tables = &message->tables;
	const char *usual = pprof_message_text(message, tables->default_sample_type);
	const struct pprof_value_type *tick = tables->has_period_type ? &tables->period_type : NULL;
	const struct pprof_value_type *chosen;
	uint64_t period = MAX(tables->period, 0), ns;
	const char *unit, *tick_type;

	message->value_index = tables->sample_types.count - 1;
	message->count_index = -1;
	for (size_t i = 0; i < tables->sample_types.count; i++) {
		const char *type = pprof_message_text(message, tables->sample_types.items[i].type);

		if (*usual && strcmp(type, usual) == 0)
			message->value_index = i;
		if (strcmp(type, "samples") == 0)
			message->count_index = (ssize_t)i;
	}

	/* Bare counts are each worth one period. */
	chosen = &tables->sample_types.items[message->value_index];
	message->scale = 1;
	if (message->count_index == (ssize_t)message->value_index && tick && period) {
		chosen = tick;
		message->scale = period;
	}

	unit = pprof_message_text(message, chosen->unit);
	ns = nanoseconds_in(unit);
	info->measure =
		measure_of(pprof_message_text(message, chosen->type), ns ? UNIT_NANOSECONDS : unit);

	tick_type = tick ? pprof_message_text(message, tick->type) : NULL;
	if (message->is_own && is_memory(&info->measure, tick_type))
		info->measure = measure_memory;

	/* In other tools' heap profiles it is the distance between samples, not their worth. */
	if (!tick || strcmp(tick_type, measure_period_type(&info->measure)) != 0)
		period = 0;
	else if (ns)
		message->broken |= __builtin_mul_overflow(
			period, nanoseconds_in(pprof_message_text(message, tick->unit)), &period);
	message->broken |= __builtin_mul_overflow(message->scale, ns ?: 1, &message->scale);
	info->period = period ?: ns ?: 1;
}

static int read_comment(struct pprof_message *message, const char *comment,
			struct profile_info *info, char **why)
{
	const char *key = text_after(comment, "brood."), *value = key ? strchr(key, '=') : NULL;
	uint64_t number = 0;
	bool is_number;

	if (!value)
		return 0;
	value++;
	is_number = parse_number(value, 0, INT64_MAX, &number) == 0;

	if (text_after(key, "format=")) {
		if (number != PPROF_FORMAT_VERSION)
			return refuse(
				why,
				"it is in format %.20s, and this brood reads format %d. Use a later brood",
				value, PPROF_FORMAT_VERSION);
		message->is_own = true;
	} else if (text_after(key, "host=")) {
		snprintf(info->host, sizeof(info->host), "%s", value);
	} else if (text_after(key, "interpreter=")) {
		interner_add(&message->interpreters, value, strlen(value));
	} else if (text_after(key, "embedder=")) {
		interner_add(&message->embedders, &number, sizeof(number));
	} else if (text_after(key, "accounted_ns=")) {
		info->accounted_ns += number;
		message->broken |= !is_number;
	} else if (text_after(key, "accounted_bytes=")) {
		info->accounted_bytes += number;
		message->broken |= !is_number;
	} else if (text_after(key, "whole=")) {
		info->whole = number;
		message->broken |= !is_number;
	} else if ((key = text_after(key, "lost."))) {
		autofree char *reason = xstrndup(key, value - 1 - key);

		loss_add_named(info, reason, number);
		message->broken |= !is_number;
	}
	return 0;
}

int pprof_message_open(struct pprof_message *message, struct cursor bytes,
		       struct profile_info *info, char **why)
{
	const struct pprof_tables *tables = &message->tables;
	int r = pprof_decode(bytes, &message->tables);

	if (r == -EFBIG)
		return refuse(why, "it takes more than %zu MiB to decode, the limit for one file",
			      READ_MAX_MEMORY >> 20);
	if (r < 0 || !tables->strings.count || *pprof_message_text(message, 0))
		return refuse(why, PPROF_MALFORMED);

	/* These come first: nothing else of a later format need make sense. */
	array_each(index, &tables->comments)
		if (read_comment(message, pprof_message_text(message, *index), info, why))
			return -EBADMSG;
	if (!tables->sample_types.count)
		return refuse(why, "it is cut short or corrupt: it doesn't say what it measures");

	choose_values(message, info);
	info->start_ns = MAX(tables->start_ns, 0);
	info->duration_ns = MAX(tables->duration_ns, 0);
	return 0;
}
