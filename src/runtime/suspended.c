#include "runtime/suspended.h"

#include <string.h>

#define MAX_DEPTH 2048
#define MAX_FRAMES (1 << 22)

void suspended_list_clear(struct suspended_list *list)
{
	array_free(&list->stacks);
	array_free(&list->frames);
	array_free(&list->texts);
	array_free(&list->code);
	array_free(&list->threads);
	array_free(&list->memo);
}

static size_t add_text(struct suspended_list *list, const char *text)
{
	size_t at = list->texts.count;

	message_add_bytes(&list->texts, text, strlen(text) + 1);
	return at;
}

bool suspended_list_add(struct suspended_list *list, struct suspended_stack stack, const char *name,
			const char *marker, const python_frames *frames)
{
	if (list->frames.count >= MAX_FRAMES) {
		list->incomplete = true;
		return false;
	}
	stack.waiter = NO_WAITER;
	stack.top = list->stacks.count;
	stack.name = add_text(list, name);
	stack.marker = add_text(list, marker);
	stack.first_frame = list->frames.count;
	stack.frame_count = frames->count;
	array_each(frame, frames)
		array_push(&list->frames, *frame);
	array_push(&list->stacks, stack);
	return true;
}

void suspended_list_label(struct suspended_list *list, const struct message *findings)
{
	struct suspended_stack *stack = &list->stacks.items[list->stacks.count - 1];

	stack->findings = list->texts.count;
	stack->findings_size = findings->count;
	message_add_bytes(&list->texts, findings->items, findings->count);
}

void suspended_list_link(struct suspended_list *list, size_t waiter, size_t awaited)
{
	struct suspended_stack *stacks = list->stacks.items;
	size_t top = waiter;

	while (stacks[top].top != top)
		top = stacks[top].top = stacks[stacks[top].top].top;
	if (stacks[awaited].waiter != NO_WAITER || top == awaited)
		return;
	stacks[awaited].waiter = waiter;
	stacks[awaited].top = top;
	stacks[waiter].is_waiting = true;
}

const char *suspended_list_text(const struct suspended_list *list, size_t at)
{
	return (const char *)list->texts.items + at;
}

void suspended_list_give(const struct suspended_list *list, struct message *to)
{
	message_add_array(to, &list->stacks);
	message_add_array(to, &list->frames);
	message_add_array(to, &list->texts);
	message_add_array(to, &list->code);
	message_add_array(to, &list->memo);
	message_add(to, list->torn);
	message_add(to, list->incomplete);
	message_add(to, list->greenlets);
	message_add(to, list->search_ns);
	message_add(to, list->searched_at);
}

struct suspended_list suspended_list_take(struct cursor from)
{
	struct suspended_list list = {};

	message_take_array(&from, &list.stacks);
	message_take_array(&from, &list.frames);
	message_take_array(&from, &list.texts);
	message_take_array(&from, &list.code);
	message_take_array(&from, &list.memo);
	message_take(&from, list.torn);
	message_take(&from, list.incomplete);
	message_take(&from, list.greenlets);
	message_take(&from, list.search_ns);
	message_take(&from, list.searched_at);
	return list;
}

frame_list suspended_list_frames(const struct suspended_list *list, struct code_table *code,
				 struct profile *profile)
{
	struct cursor records = message_cursor(&list->code);
	frame_list frames = {};
	frame_id id;

	for (size_t size; (size = message_take_count(&records, 1));)
		code_table_add(code, cursor_of(cursor_take(&records, size), size));
	array_each(frame, &list->frames) {
		if (!code_table_frame(code, frame, profile, &id))
			id = profile_add_marker(profile, FRAME_PYTHON, MARKER_UNKNOWN);
		array_push(&frames, id);
	}
	array_each(stack, &list->stacks)
		array_push(&frames, profile_add_marker(profile, FRAME_PYTHON,
						       suspended_list_text(list, stack->marker)));
	return frames;
}

bool suspended_stack_build(const struct suspended_list *list, const frame_list *frames, size_t leaf,
			   struct profile *profile, stack_id *ret)
{
	frame_id ids[MAX_DEPTH]; /* filled from its end */
	size_t start = MAX_DEPTH;

	for (size_t at = leaf; at != NO_WAITER && start; at = list->stacks.items[at].waiter) {
		const struct suspended_stack *stack = &list->stacks.items[at];

		if (!stack->is_bare && (stack->is_cut || !stack->frame_count))
			ids[--start] = profile_add_marker(profile, FRAME_PYTHON, MARKER_UNKNOWN);
		for (size_t i = stack->is_bare ? 0 : stack->frame_count; start && i-- > 0;)
			ids[--start] = frames->items[stack->first_frame + i];
		if (start && stack->lacks_root)
			ids[--start] = profile_add_marker(profile, FRAME_PYTHON, MARKER_TRUNCATED);
		if (start)
			ids[--start] = frames->items[list->frames.count + at];
	}
	if (!start)
		ids[0] = profile_add_marker(profile, FRAME_PYTHON, MARKER_TRUNCATED);
	*ret = profile_add_stack(profile, (struct stack){ids + start, MAX_DEPTH - start});
	return start && !list->stacks.items[leaf].is_cut && !list->stacks.items[leaf].lacks_root;
}
