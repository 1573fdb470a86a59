#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "base/text.h"
#include "base/units.h"
#include "output/display.h"
#include "output/format.h"
#include "output/snapshot/snapshot.h"

#define LINE_WIDTH 100
#define LOCALS_INDENT 8
#define MOST_NAMED 3 /* of a crowd's members, and of a variable's values in them */

struct page {
	const struct snapshot *snapshot;
	const struct profile *profile;
	const char *const *files;
	FILE *out;
};

/* `4 ms`, `12.3 s`, `2 h 5 min`. */
static char *describe_wait(uint64_t ns)
{
	uint64_t minutes = ns / NS_PER_S / 60;

	if (ns < NS_PER_S)
		return xasprintf("%" PRIu64 " ms", ns / NS_PER_MS);
	if (minutes < 10)
		return xasprintf("%.1f s", ns_to_seconds(ns));
	if (minutes < 60)
		return xasprintf("%" PRIu64 " min", minutes);
	return xasprintf("%" PRIu64 " h %" PRIu64 " min", minutes / 60, minutes % 60);
}

/* `for 12.3 s`, `for 1.0 s to 3.5 s`, or NULL if none is known to wait. */
static char *describe_waits(const struct crowd *crowd)
{
	uint64_t least = UINT64_MAX, most = 0;
	autofree char *from = NULL, *to = NULL;
	bool is_for_gil = strcmp(crowd->members.items[0]->state, "gil-wait") == 0;

	array_each(member, &crowd->members) {
		least = MIN(least, (*member)->waited_ns ?: least);
		most = MAX(most, (*member)->waited_ns);
	}
	if (!most)
		return NULL;
	from = describe_wait(least);
	to = describe_wait(most);
	if (is_for_gil)
		return xasprintf("for %s or more", from);
	return strcmp(from, to) == 0 ? xasprintf("for %s", to)
				     : xasprintf("for %s to %s", from, to);
}

static void write_name(const struct page *page, const struct sighting *sighting)
{
	fputs(sighting->name, page->out);
	if (!sighting->is_task)
		fprintf(page->out, " (%u)", sighting->tid);
}

static void write_members(const struct page *page, const struct crowd *crowd)
{
	const struct sighting *const *members = crowd->members.items;
	size_t count = crowd->members.count, processes = 1;

	for (size_t i = 0; i < MIN(count, MOST_NAMED); i++) {
		fputs(i ? ", " : "    They are ", page->out);
		write_name(page, members[i]);
	}
	if (count > MOST_NAMED)
		fprintf(page->out, " and %zu more", count - MOST_NAMED);
	for (size_t i = 1; i < count; i++)
		processes += members[i]->pid != members[i - 1]->pid;
	if (processes > 1)
		fprintf(page->out, ", in %zu processes", processes);
	fputs(".\n", page->out);
}

static void write_heading(const struct page *page, const struct crowd *crowd, const char *waits)
{
	const struct sighting *first = crowd->members.items[0];
	struct labels labels = profile_labels(page->profile, first->labels);

	if (crowd->members.count > 1) {
		fprintf(page->out, "\n  %zu %s", crowd->members.count,
			first->is_task ? "tasks" : "threads");
	} else {
		fprintf(page->out, "\n  %s ", first->is_task ? "Task" : "Thread");
		write_name(page, first);
	}
	fprintf(page->out, ": %s%s%s%s\n", first->state, waits ? " " : "", waits ?: "",
		first->holds_gil ? ", holds the GIL" : "");
	if (crowd->members.count > 1)
		write_members(page, crowd);

	array_each(label, &labels) {
		bool is_shared = label_is_of_request(label);

		array_each(member, &crowd->members)
			is_shared &= profile_label(page->profile, (*member)->labels, label->key) ==
				     label->text;
		if (is_shared)
			fprintf(page->out, "    %s: %s\n",
				profile_string(page->profile, label->key),
				profile_string(page->profile, label->text));
	}
}

/* A variable's values in the members of a crowd. */
struct values {
	char *name;
	char *texts[MOST_NAMED];
	size_t count;
	bool has_more;
};

typedef ARRAY(struct values) values_list;

static void add_value(values_list *all, const struct variable *variable)
{
	struct values *values = NULL;

	array_each(known, all)
		if (strcmp(known->name, variable->name) == 0)
			values = known;
	if (!values) {
		array_push(all, (struct values){.name = xstrdup(variable->name)});
		values = &all->items[all->count - 1];
	}
	for (size_t i = 0; i < values->count; i++)
		if (strcmp(values->texts[i], variable->text) == 0)
			return;
	values->has_more = values->count == MOST_NAMED;
	if (!values->has_more)
		values->texts[values->count++] = xstrdup(variable->text);
}

/* `n = 1 | 2 | 3 | ...`. Empties the values. */
static char *take_values(struct values *values)
{
	char *text = values->name;

	for (size_t i = 0; i < values->count; i++) {
		free(TAKE(text, xasprintf("%s %c %s", text, i ? '|' : '=', values->texts[i])));
		free(values->texts[i]);
	}
	if (values->has_more)
		free(TAKE(text, xasprintf("%s | ...", text)));
	return text;
}

/* As many to a line as fit. `ids` is what locals_of() gives for each member. */
static void write_locals(const struct page *page, uint32_t *const *ids, size_t count, size_t depth)
{
	autoarray values_list all = {};
	size_t column = 0;

	for (size_t i = 0; i < count; i++) {
		cleanup(variable_list_clear) variable_list variables =
			variables_load(&page->snapshot->locals->table, ids[i][depth]);

		array_each(variable, &variables)
			add_value(&all, variable);
	}
	array_each(values, &all) {
		autofree char *text = take_values(values);
		bool fits = column && column + strlen(", ") + strlen(text) <= LINE_WIDTH;

		if (fits)
			fprintf(page->out, ", %s", text);
		else
			fprintf(page->out, "%s%*s%s", column ? "\n" : "", LOCALS_INDENT, "", text);
		column = (fits ? column + strlen(", ") : LOCALS_INDENT) + strlen(text);
	}
	if (column)
		fputc('\n', page->out);
}

/* Native code, and the frames with which every thread of `threading` starts. */
static bool is_routine(const struct profile *profile, frame_id id)
{
	const struct frame *frame = profile_frame(profile, id);
	const char *name = profile_string(profile, frame->name);

	if (profile_frame_kind(profile, id) != FRAME_PYTHON)
		return true;
	return text_ends_with(profile_string(profile, frame->file), "/threading.py") &&
	       (strstr(name, "_bootstrap") || strcmp(name, "Thread.run") == 0 ||
		strcmp(name, "run") == 0);
}

/* How many frames, from this one towards the root, go on one line. */
static size_t frames_on_line(const struct page *page, struct stack stack, size_t depth)
{
	size_t count = 0;

	while (page->snapshot->merges && count <= depth &&
	       is_routine(page->profile, stack.frames[depth - count]))
		count++;
	return count ?: 1;
}

/* Of several, the innermost that isn't the kernel's, and the outermost. */
static void write_frames(const struct page *page, const frame_id *frames, size_t count)
{
	size_t inner = count - 1;
	autofree char *outermost = display_frame(page->profile, page->files, frames[0], true);
	autofree char *innermost = NULL;

	while (inner && profile_frame_kind(page->profile, frames[inner]) == FRAME_KERNEL)
		inner--;
	innermost = display_frame(page->profile, page->files, frames[inner], true);
	fprintf(page->out, "    %s%s", inner < count - 1 ? "... < " : "", innermost);
	if (inner)
		fprintf(page->out, " < %s%s", inner > 1 ? "... < " : "", outermost);
	fputc('\n', page->out);
}

static void write_stack(const struct page *page, const struct crowd *crowd)
{
	const struct locals *locals = page->snapshot->locals;
	struct stack stack = crowd->members.items[0]->stack;
	ARRAY(uint32_t *) ids = {};

	if (locals)
		array_each(member, &crowd->members)
			array_push(&ids, locals_of(locals, page->profile, *member));
	for (size_t depth = stack.depth, count; depth; depth -= count) {
		count = frames_on_line(page, stack, depth - 1);
		write_frames(page, stack.frames + depth - count, count);
		if (count == 1)
			write_locals(page, ids.items, ids.count, depth - count);
	}
	array_free_deep(&ids);
}

static void write_process(const struct page *page, const struct sighting *sighting, bool is_first)
{
	const char *container =
		profile_label_text(page->profile, sighting->labels, LABEL_CONTAINER);

	fprintf(page->out, "%sProcess %s (%u)%s%s\n", is_first ? "" : "\n", sighting->process,
		sighting->pid, *container ? " in container " : "", container);
}

int snapshot_write_text(const struct snapshot *snapshot, FILE *out)
{
	const struct profile *profile = snapshot->profile;
	autoarray sighting_list sightings = sightings_of(profile);
	cleanup(crowds_clear) crowd_list crowds =
		crowds_of(profile, &sightings, snapshot->merges ? MERGE_ALL : MERGE_NONE);
	autofree const char **files = file_names_of(profile);
	struct page page = {snapshot, profile, files, out};

	if (snapshot->merges)
		crowds_rank(&crowds);
	array_each(crowd, &crowds) {
		const struct sighting *first = crowd->members.items[0];
		autofree char *waits = describe_waits(crowd);

		if (crowd == crowds.items || crowd[-1].members.items[0]->pid != first->pid)
			write_process(&page, first, crowd == crowds.items);

		/* Scripts read a thread's line, so unless stacks are merged it stays as it is. */
		write_heading(&page, crowd, snapshot->merges ? waits : NULL);
		write_stack(&page, crowd);
		if (waits && !snapshot->merges)
			fprintf(out, "  It has waited %s.\n", waits);
	}
	return format_finish(out);
}
