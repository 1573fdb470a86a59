/* Small profiles from a line of text for each sample, and back to text. */
#pragma once

#include <string.h>

#include "base/array.h"
#include "output/format.h"
#include "unit/unit.h"

#define autoprofile cleanup(profile_freep)

/* For profile_add_labels(). */
#define LABELS(...)                                           \
	(&(struct labels){(struct label_pair[]){__VA_ARGS__}, \
			  ARRAY_SIZE(((struct label_pair[]){__VA_ARGS__}))})

/* One sample is worth 10 ms. */
static inline struct profile *sketch_new(void)
{
	return profile_new(&(struct profile_info){.measure = measure_of("cpu", UNIT_NANOSECONDS),
						  .period = 10000000});
}

/*
 * A letter for the kind, then `:NAME[:PATH[:LINE]]`. The letters are p for Python, n for native,
 * i for the interpreter, k for the kernel and m for a marker.
 */
static inline frame_id sketch_frame(struct profile *profile, char *word)
{
	static const char letters[] = "pnikm";
	struct mapping mapping = {.kind = strchr(letters, *strsep(&word, ":")) - letters};
	struct frame frame = {.name = profile_add_string(profile, strsep(&word, ":"))};
	string_id path = profile_add_string(profile, strsep(&word, ":") ?: "");

	*(mapping.kind == FRAME_PYTHON ? &frame.file : &mapping.path) = path;
	frame.line = word ? strtoul(word, NULL, 10) : 0;
	frame.mapping = profile_add_mapping(profile, &mapping);
	return profile_add_frame(profile, &frame);
}

/* Adds a sample whose frames are separated by spaces, from the root. */
static inline void sketch_add(struct profile *profile, const char *process, uint64_t count,
			      const char *frames)
{
	string_id name = profile_add_string(profile, process);
	struct sample sample = {.count = count, .weight = count * profile_info(profile)->period};
	autofree char *copy = xstrdup(frames);
	autoarray ARRAY(frame_id) stack = {};

	for (char *rest = *copy ? copy : NULL; rest;)
		array_push(&stack, sketch_frame(profile, strsep(&rest, " ")));
	sample.labels = profile_add_labels(profile, LABELS(TEXT_LABEL(LABEL_PROCESS, name)));
	sample.stack = profile_add_stack(profile, (struct stack){stack.items, stack.count});
	profile_add_sample(profile, &sample);
}

static inline char *sketch_written(const struct profile *profile, const char *format)
{
	char *text;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	assert_int_equal(format_find(format)->write(profile, &FORMAT_OPTIONS_DEFAULT, out), 0);
	assert_int_equal(fclose(out), 0);
	return text;
}

static inline void assert_folded(const struct profile *profile, const char *expected)
{
	autofree char *text = sketch_written(profile, "folded");

	assert_string_equal(text, expected);
}
