#include <errno.h>
#include <jansson.h>

#include "base/units.h"
#include "output/display.h"
#include "output/format.h"
#include "output/snapshot/snapshot.h"

#define DIGITS_OF_A_DOUBLE 15

static json_t *text_or_null(const char *text)
{
	return *text ? json_string(text) : json_null();
}

static json_t *locals_json(const struct locals *locals, uint32_t id)
{
	cleanup(variable_list_clear) variable_list variables = variables_load(&locals->table, id);
	json_t *object = id ? json_object() : json_null();

	array_each(variable, &variables)
		json_object_set_new(object, variable->name, json_string(variable->text));
	return object;
}

static json_t *frame_json(const struct profile *profile, frame_id id)
{
	const struct frame *frame = profile_frame(profile, id);
	const struct mapping *mapping = profile_mapping(profile, frame->mapping);
	autofree char *name = display_name(profile, id);

	return json_pack("{s:s, s:s, s:o, s:o, s:o}", "kind", display_kind(mapping->kind), "name",
			 name, "file", text_or_null(profile_string(profile, frame->file)), "line",
			 frame->line ? json_integer(frame->line) : json_null(), "library",
			 text_or_null(profile_string(profile, mapping->path)));
}

static json_t *frames_json(const struct snapshot *snapshot, const struct sighting *sighting)
{
	autofree uint32_t *ids =
		snapshot->locals ? locals_of(snapshot->locals, snapshot->profile, sighting) : NULL;
	json_t *frames = json_array();

	for (size_t i = sighting->stack.depth; i-- > 0;) {
		json_t *frame = frame_json(snapshot->profile, sighting->stack.frames[i]);

		if (ids)
			json_object_set_new(frame, "locals", locals_json(snapshot->locals, ids[i]));
		json_array_append_new(frames, frame);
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

static json_t *waited_json(const struct sighting *sighting)
{
	return sighting->waited_ns ? json_real(ns_to_seconds(sighting->waited_ns)) : json_null();
}

static json_t *members_json(const struct crowd *crowd)
{
	json_t *members = json_array();

	array_each(member, &crowd->members)
		json_array_append_new(members,
				      json_pack("{s:i, s:i, s:s, s:o}", "pid", (*member)->pid,
						"tid", (*member)->tid, "name", (*member)->name,
						"waited", waited_json(*member)));
	return members;
}

static json_t *crowd_json(const struct snapshot *snapshot, const struct crowd *crowd)
{
	const struct sighting *first = crowd->members.items[0];
	json_t *entry = json_pack("{s:i, s:s, s:s}", "tid", first->tid, "name", first->name,
				  "state", first->state);

	if (!first->is_task) {
		json_object_set_new(entry, "holds_gil", json_boolean(first->holds_gil));
		json_object_set_new(entry, "waited", waited_json(first));
	}
	json_object_set_new(entry, "labels", labels_json(snapshot->profile, first->labels));
	if (snapshot->merges)
		json_object_set_new(entry, "merged", members_json(crowd));
	json_object_set_new(entry, "frames", frames_json(snapshot, first));
	return entry;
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

int snapshot_write_json(const struct snapshot *snapshot, FILE *out)
{
	const struct profile *profile = snapshot->profile;
	autoarray sighting_list sightings = sightings_of(profile);
	cleanup(crowds_clear) crowd_list crowds =
		crowds_of(profile, &sightings, snapshot->merges ? MERGE_IN_PROCESS : MERGE_NONE);
	json_t *processes = json_array(), *process = NULL;
	cleanup(json_decrefp) json_t *root = json_pack("{s:o}", "processes", processes);
	size_t next = 0;

	array_each(sighting, &sightings) {
		if (sighting == sightings.items || sighting[-1].pid != sighting->pid) {
			process = process_json(profile, sighting);
			json_array_append_new(processes, process);
		}
		if (next < crowds.count && crowds.items[next].members.items[0] == sighting)
			json_array_append_new(
				json_object_get(process, sighting->is_task ? "tasks" : "threads"),
				crowd_json(snapshot, &crowds.items[next++]));
	}
	if (json_dumpf(root, out, JSON_INDENT(2) | JSON_REAL_PRECISION(DIGITS_OF_A_DOUBLE)) < 0 &&
	    !ferror(out))
		return -ENOMEM;
	fputc('\n', out);
	return format_finish(out);
}
