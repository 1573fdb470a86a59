#include "capture/task_stack.h"

#include <string.h>

#include "base/text.h"
#include "profile/rewrite.h"

#define MAX_DEPTH 2048

struct task_stacks {
	const struct task_forest *forest;
	struct profile *profile;
	frame_list frames, markers; /* numbered like the forest's frames, and like its tasks */
	ARRAY(uint32_t) uses;	    /* of each of the profile's strings as a label */
	frame_id stack[MAX_DEPTH];  /* filled from its end */
};

/* Of the kind that stays with --python-only. */
static frame_id add_marker(struct profile *profile, const char *name)
{
	struct frame frame = {
		.mapping = profile_add_mapping(profile, &(struct mapping){.kind = FRAME_PYTHON}),
		.name = profile_add_string(profile, name),
	};

	return profile_add_frame(profile, &frame);
}

/* asyncio's own names, Task-1 and so on, would keep the stacks of like tasks from merging. */
static frame_id add_task_marker(struct profile *profile, const char *name)
{
	const char *number = text_after(name, "Task-") ?: name;
	autofree char *marker = NULL;

	if (!*name || (number != name && !number[strspn(number, "0123456789")]))
		return add_marker(profile, "[task]");
	marker = xasprintf("[task %s]", name);
	return add_marker(profile, marker);
}

struct task_stacks *task_stacks_new(const struct task_forest *forest, struct code_table *code,
				    struct profile *profile)
{
	struct task_stacks *stacks = xnew(struct task_stacks);
	frame_id id;

	stacks->forest = forest;
	stacks->profile = profile;
	array_each(record, &forest->code)
		code_table_add(code, message_cursor(record));
	array_each(frame, &forest->frames)
		array_push(&stacks->frames, code_table_frame(code, frame, profile, &id)
						    ? id
						    : add_marker(profile, MARKER_UNKNOWN));
	array_each(task, &forest->tasks)
		array_push(&stacks->markers, add_task_marker(profile, task->name));
	return stacks;
}

void task_stacks_free(struct task_stacks *stacks)
{
	if (!stacks)
		return;
	array_free(&stacks->frames);
	array_free(&stacks->markers);
	array_free(&stacks->uses);
	free(stacks);
}

string_id task_label(struct task_stacks *stacks, const struct task *task, bool unique)
{
	const char *name = *task->name ? task->name : "<unnamed>";
	string_id label = profile_add_string(stacks->profile, name);
	autofree char *numbered = NULL;

	if (!unique)
		return label;
	while (stacks->uses.count <= label)
		array_push(&stacks->uses, 0);
	if (!stacks->uses.items[label]++)
		return label;
	numbered = xasprintf("%s #%u", name, stacks->uses.items[label]);
	return profile_add_string(stacks->profile, numbered);
}

stack_id task_stack(struct task_stacks *stacks, const struct task *task)
{
	size_t start = MAX_DEPTH;
	bool cut = task->cut;

	for (; task && start; task = task->parent) {
		if (task->cut || !task->frame_count)
			stacks->stack[--start] = add_marker(stacks->profile, MARKER_UNKNOWN);
		for (size_t i = task->frame_count; start && i-- > 0;)
			stacks->stack[--start] = stacks->frames.items[task->first_frame + i];
		if (start)
			stacks->stack[--start] =
				stacks->markers.items[task - stacks->forest->tasks.items];
	}
	if (!start)
		stacks->stack[0] = add_marker(stacks->profile, MARKER_TRUNCATED);
	profile_edit_info(stacks->profile)->losses[LOSS_PYTHON_DEPTH] += cut || !start;
	return profile_add_stack(stacks->profile,
				 (struct stack){stacks->stack + start, MAX_DEPTH - start});
}
