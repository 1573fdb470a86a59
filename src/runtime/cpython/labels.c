#include "runtime/cpython/labels.h"

#include <string.h>

#include "runtime/cpython/greenlet/spawned.h"
#include "runtimes/cpython/labels/reader.h"

/* The memos are by address, so they last for one query. */
struct label_reading {
	struct cpython python;
	struct label_tables tables;
	struct label_space space;
	struct findings findings;
	struct label_reader reader;
};

struct label_reading *label_reading_new(const struct target *target,
					const struct label_rules *rules)
{
	const struct cpython_process *process = target->process;
	struct label_reading *reading;

	if (!rules || !present(target->objects->thread_context))
		return NULL;
	reading = xnew(struct label_reading);
	reading->python = (struct cpython){
		.none = process->none, .layout = *target->layout, .objects = *target->objects};
	memcpy(reading->python.types, process->types, sizeof(process->types));
	reading->tables.rules = *rules;
	reading->reader = (struct label_reader){target, &reading->python, &reading->space,
						&reading->findings};
	return reading;
}

struct label_tables *label_tables_for(const struct target *target)
{
	return &target->labels->tables;
}

int labels_site_of(struct target *target, uint64_t code)
{
	return site_at(&target->labels->reader, code);
}

/* An entry from C has no code, or none that is a code object. */
static void note(struct target *target, uint64_t address)
{
	struct label_reading *reading = target->labels;
	struct object frame;
	int site = -1;

	if (read_object(target, &frame, target->layout->frame_size, address))
		site = frame_is_entry(target->layout, &frame)
			       ? NO_SITE
			       : labels_site_of(target, frame_code(target->layout, &frame));
	if (site < 0)
		reading->space.noted.has_gap = true;
	else
		note_frame(&reading->space.noted, &reading->tables.rules, address, site);
}

void labels_of_frames(struct target *target, const address_list *frames, uint64_t context,
		      struct message *findings)
{
	struct label_reading *reading = target->labels;

	findings->count = 0;
	if (!reading)
		return;
	/* So that equal findings are equal bytes. */
	memset(&reading->findings, 0, sizeof(reading->findings));
	reading->space.noted = (struct noted_frames){.has_gap = frames->count >= MAX_PYTHON_FRAMES};
	reading->space.context = context;
	for (size_t i = frames->count; i-- > 0;)
		note(target, frames->items[i]);
	read_labels(&reading->reader);
	message_add_bytes(findings, reading->findings.word, reading->findings.size);
}

void labels_of_thread(struct target *target, uint64_t thread_state, struct message *findings)
{
	autoarray address_list frames = {};

	findings->count = 0;
	if (!target->labels)
		return;
	frames_list(target, spawned_caller(target, thread_state), &frames);
	frames_list(target, thread_leaf(target, thread_state), &frames);
	labels_of_frames(target, &frames,
			 read_word(target, thread_state + target->objects->thread_context),
			 findings);
}
