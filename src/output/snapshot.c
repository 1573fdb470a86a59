#include "output/snapshot.h"

#include <errno.h>
#include <jansson.h>

#include "base/array.h"
#include "output/display.h"
#include "output/format.h"

struct sighting {
	labels_id labels;
	uint32_t pid, tid;
	const char *process, *name, *state; /* the name is the task's, or else the thread's */
	struct stack stack;
	uint64_t time;
	size_t track;
	bool is_task, holds_gil;
};

typedef ARRAY(struct sighting) sighting_list;

/* By process; in it the main thread first; each thread before its tasks. */
static int compare_sightings(const void *left, const void *right)
{
	const struct sighting *a = left, *b = right;

	return COMPARE(a->pid, b->pid) ?: COMPARE(a->tid != a->pid, b->tid != b->pid)
		?: COMPARE(a->tid, b->tid) ?: COMPARE(a->is_task, b->is_task) ?: COMPARE(a->track, b->track);
}

static bool starts_process(const sighting_list *sightings, const struct sighting *sighting)
{
	return sighting == sightings->items || sighting[-1].pid != sighting->pid;
}

/* Threads are seen one after another, so several may have held the GIL. The latest still does. */
static void keep_latest_holder(sighting_list *sightings)
{
	struct sighting *holder = NULL;

	array_each(sighting, sightings) {
		if (starts_process(sightings, sighting))
			holder = NULL;
		if (!sighting->holds_gil)
			continue;
		if (holder && holder->time > sighting->time)
			sighting->holds_gil = false;
		else if (holder)
			TAKE(holder, sighting)->holds_gil = false;
		else
			holder = sighting;
	}
}

static sighting_list last_sightings(const struct profile *profile)
{
	const struct timeline *timeline = profile_timeline(profile);
	sighting_list sightings = {};

	for (size_t track = 0; track < timeline_track_count(timeline); track++) {
		struct moment moment = timeline_last(timeline, track);
		const struct sample *sample = profile_descendant(profile, moment.sample);
		labels_id labels = sample->labels;
		bool is_task = profile_label(profile, labels, LABEL_TASK);
		struct sighting sighting = {
			.labels = labels,
			.pid = profile_label_number(profile, labels, LABEL_PID),
			.tid = profile_label_number(profile, labels, LABEL_TID),
			.process = profile_label_text(profile, labels, LABEL_PROCESS),
			.name = profile_label_text(profile, labels,
						   is_task ? LABEL_TASK : LABEL_THREAD),
			.state = profile_label_text(profile, labels, LABEL_STATE),
			.stack = profile_stack(profile, sample->stack),
			.time = moment.time,
			.track = track,
			.is_task = is_task,
			.holds_gil = moment.holds_gil,
		};

		array_push(&sightings, sighting);
	}
	array_sort(&sightings, compare_sightings);
	keep_latest_holder(&sightings);
	return sightings;
}

int snapshot_write_text(const struct profile *profile, FILE *out)
{
	autoarray sighting_list sightings = last_sightings(profile);
	autofree const char **files = file_names_of(profile);

	array_each(sighting, &sightings) {
		const char *container =
			profile_label_text(profile, sighting->labels, LABEL_CONTAINER);
		struct labels labels = profile_labels(profile, sighting->labels);

		if (starts_process(&sightings, sighting))
			fprintf(out, "%sProcess %s (%u)%s%s\n",
				sighting == sightings.items ? "" : "\n", sighting->process,
				sighting->pid, *container ? " in container " : "", container);
		if (sighting->is_task)
			fprintf(out, "\n  Task %s", sighting->name);
		else
			fprintf(out, "\n  Thread %s (%u)", sighting->name, sighting->tid);
		fprintf(out, ": %s%s\n", sighting->state,
			sighting->holds_gil ? ", holds the GIL" : "");
		array_each(label, &labels)
			if (label_is_of_request(label))
				fprintf(out, "    %s: %s\n", profile_string(profile, label->key),
					profile_string(profile, label->text));

		for (size_t i = sighting->stack.depth; i-- > 0;) {
			autofree char *frame =
				display_frame(profile, files, sighting->stack.frames[i], true);

			fprintf(out, "    %s\n", frame);
		}
	}
	return format_finish(out);
}

static json_t *text_or_null(const char *text)
{
	return *text ? json_string(text) : json_null();
}

static json_t *frames_json(const struct profile *profile, struct stack stack)
{
	json_t *frames = json_array();

	for (size_t i = stack.depth; i-- > 0;) {
		const struct frame *frame = profile_frame(profile, stack.frames[i]);
		const struct mapping *mapping = profile_mapping(profile, frame->mapping);
		autofree char *name = display_name(profile, stack.frames[i]);

		json_array_append_new(
			frames,
			json_pack("{s:s, s:s, s:o, s:o, s:o}", "kind", display_kind(mapping->kind),
				  "name", name, "file",
				  text_or_null(profile_string(profile, frame->file)), "line",
				  frame->line ? json_integer(frame->line) : json_null(), "library",
				  text_or_null(profile_string(profile, mapping->path))));
	}
	return frames;
}

static json_t *labels_json(const struct profile *profile, labels_id id)
{
	struct labels labels = profile_labels(profile, id);
	json_t *object = json_object();

	array_each(label, &labels)
		if (label_is_of_request(label))
			json_object_set_new(object, profile_string(profile, label->key),
					    json_string(profile_string(profile, label->text)));
	return object;
}

static json_t *process_json(const struct profile *profile, const struct sighting *sighting)
{
	json_t *process = json_pack("{s:i, s:s}", "pid", sighting->pid, "name", sighting->process);

	for (string_id key = LABEL_CONTAINER; key <= LABEL_UNIT; key++)
		json_object_set_new(
			process, profile_string(profile, key),
			text_or_null(profile_label_text(profile, sighting->labels, key)));
	json_object_set_new(process, "threads", json_array());
	json_object_set_new(process, "tasks", json_array());
	return process;
}

int snapshot_write_json(const struct profile *profile, FILE *out)
{
	autoarray sighting_list sightings = last_sightings(profile);
	json_t *processes = json_array(), *process = NULL;
	cleanup(json_decrefp) json_t *root = json_pack("{s:o}", "processes", processes);

	array_each(sighting, &sightings) {
		bool is_task = sighting->is_task;
		json_t *entry = json_pack("{s:i, s:s, s:s}", "tid", sighting->tid, "name",
					  sighting->name, "state", sighting->state);

		if (starts_process(&sightings, sighting)) {
			process = process_json(profile, sighting);
			json_array_append_new(processes, process);
		}
		if (!is_task)
			json_object_set_new(entry, "holds_gil", json_boolean(sighting->holds_gil));
		json_object_set_new(entry, "labels", labels_json(profile, sighting->labels));
		json_object_set_new(entry, "frames", frames_json(profile, sighting->stack));
		json_array_append_new(json_object_get(process, is_task ? "tasks" : "threads"),
				      entry);
	}
	if (json_dumpf(root, out, JSON_INDENT(2)) < 0 && !ferror(out))
		return -ENOMEM;
	fputc('\n', out);
	return format_finish(out);
}
