/*
 * make_profile GROUPS OUTPUT...
 *
 * Builds the profile that standard input describes, and writes it as brood would. The description
 * comes from profiles.py: fields that each end in a NUL, so that a name can hold any other byte.
 */
#include <err.h>
#include <string.h>

#include "base/array.h"
#include "base/units.h"
#include "output/format.h"

/* Valid until the next field is read. */
static const char *read_text(void)
{
	static char *field;
	static size_t capacity;

	if (getdelim(&field, &capacity, '\0', stdin) < 0)
		errx(1, "the description ends too soon");
	return field;
}

static uint64_t read_number(void)
{
	uint64_t number;

	if (parse_number(read_text(), 0, UINT64_MAX, &number) < 0)
		errx(1, "a field is not a number");
	return number;
}

static string_id read_string(struct profile *profile)
{
	return profile_add_string(profile, read_text());
}

static void read_info(struct profile_info *info)
{
	snprintf(info->measure.type, sizeof(info->measure.type), "%s", read_text());
	snprintf(info->measure.unit, sizeof(info->measure.unit), "%s", read_text());
	snprintf(info->host, sizeof(info->host), "%s", read_text());
	info->period = read_number();
	info->start_ns = read_number();
	info->duration_ns = read_number();
	info->accounted_ns = read_number();
	info->losses[LOSS_RING_FULL] = read_number();
}

static frame_id read_frame(struct profile *profile)
{
	struct mapping mapping = {};
	struct frame frame = {};

	mapping.kind = read_number();
	frame.name = read_string(profile);
	frame.file = read_string(profile);
	frame.line = read_number();
	mapping.path = read_string(profile);
	mapping.build_id = read_string(profile);
	frame.address = read_number();
	frame.mapping = profile_add_mapping(profile, &mapping);
	return profile_add_frame(profile, &frame);
}

static void read_sample(struct profile *profile, const frame_id *frames)
{
	autoarray ARRAY(frame_id) stack = {};
	struct sample sample = {.count = read_number()};
	autoarray ARRAY(struct label_pair) labels = {};

	for (string_id key = LABEL_PID; key <= LABEL_STATE; key++) {
		struct label_pair label = key <= LABEL_TID
						  ? NUMBER_LABEL(key, (int64_t)read_number())
						  : TEXT_LABEL(key, read_string(profile));

		if (label.text || label.number)
			array_push(&labels, label);
	}
	for (uint64_t left = read_number(); left > 0; left--)
		array_push(&stack, frames[read_number()]);

	sample.weight = sample.count * profile_info(profile)->period;
	sample.labels = profile_add_labels(profile, &(struct labels){labels.items, labels.count});
	sample.stack = profile_add_stack(profile, (struct stack){stack.items, stack.count});
	profile_add_sample(profile, &sample);
}

static struct profile *read_profile(void)
{
	struct profile *profile = profile_new(&(struct profile_info){});
	autofree frame_id *frames = NULL;
	uint64_t frame_count;

	read_info(profile_edit_info(profile));
	frame_count = read_number();
	frames = xcalloc(frame_count, sizeof(*frames));
	for (uint64_t i = 0; i < frame_count; i++)
		frames[i] = read_frame(profile);
	for (uint64_t left = read_number(); left > 0; left--)
		read_sample(profile, frames);
	return profile;
}

int main(int argc, char **argv)
{
	cleanup(profile_freep) struct profile *profile = NULL;
	struct format_options options = {};

	if (argc < 3 || grouping_parse(argv[1], &options.groups) < 0)
		errx(2, "usage: make_profile GROUPS OUTPUT...");
	profile = read_profile();

	for (int i = 2; i < argc; i++) {
		const struct format *format = format_for_path(argv[i]);
		FILE *out = format ? fopen(argv[i], "we") : NULL;

		if (!out || format->write(profile, &options, out) < 0 || fclose(out) != 0)
			errx(1, "cannot write %s", argv[i]);
	}
	return 0;
}
