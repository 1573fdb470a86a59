#include "capture/locals.h"

#include "base/log.h"
#include "base/units.h"
#include "capture/task_names.h"

#define PATIENCE_NS (10 * NS_PER_S)

/* The answer is a list of stacks, and then the table that its frames' entries are numbers in. */
static void read_locals(struct instance *instance, struct cursor question, struct message *answer)
{
	cleanup(interner_clear) struct interner table = {};
	cleanup(suspended_list_clear) struct suspended_list list = {.variables = &table};
	autoarray struct message stacks = {};
	autoarray instance_array guests = {};
	bool with_tasks = false;

	message_take(&question, with_tasks);
	array_push(&guests, *instance);
	message_take_array(&question, &guests);
	array_each(guest, &guests) {
		guest->tid = instance->tid;
		if (guest->runtime->list_threads)
			guest->runtime->list_threads(guest, &list);
		if (guest->runtime->list_threads && with_tasks)
			guest->runtime->list_suspended(guest, &list);
	}
	list.incomplete |= variables_are_full(&table);
	suspended_list_give(&list, &stacks);
	message_add_array(answer, &stacks);
	for (uint32_t i = 0; i < interner_count(&table); i++) {
		struct message texts = {};

		texts.items = (uint8_t *)interner_get(&table, i, &texts.count);
		message_add_array(answer, &texts);
	}
}

/* Gives the entries of the frames their numbers in the table of all processes. */
static void take_table(struct cursor from, struct interner *table, python_frames *frames)
{
	ARRAY(uint32_t) numbers = {};

	while (from.left) {
		size_t size = message_take_count(&from, 1);

		array_push(&numbers, interner_add(table, cursor_take(&from, size), size) + 1);
	}
	array_each(frame, frames)
		frame->entry =
			frame->entry - 1 < numbers.count ? numbers.items[frame->entry - 1] : 0;
	array_free(&numbers);
}

static void add_stacks(const struct suspended_list *list, const struct sampled_process *process,
		       struct locals *locals)
{
	cleanup(code_table_freep) struct code_table *code = code_table_new();
	autoarray frame_list names = suspended_list_frames(list, code, locals->names);
	autoarray labelled_thread_list threads = thread_table_labelled_threads(process);
	autoarray name_uses uses = {};

	array_each(stack, &list->stacks) {
		const struct labelled_thread *thread = labelled_thread_find(&threads, stack->ident);
		bool is_task = *suspended_list_text(list, stack->marker);
		autoarray frames_with_locals frames = {};
		string_id task = 0;

		if (!thread)
			continue;
		if (is_task) {
			task = task_name_add(locals->names, suspended_list_text(list, stack->name));
			task = task_name_numbered(locals->names, task, task_name_use(&uses, task));
		}
		for (size_t i = stack->first_frame; i < stack->first_frame + stack->frame_count;
		     i++)
			array_push(&frames, (struct frame_with_locals){
						    names.items[i], list->frames.items[i].entry});
		locals_add(locals, process->who.pid, thread->tid,
			   is_task ? profile_string(locals->names, task) : NULL, &frames);
	}
}

static void keep_locals(const struct query *query)
{
	struct locals *locals = query->context;
	struct cursor answer = message_cursor(&query->answer);
	size_t size = message_take_count(&answer, 1);
	cleanup(suspended_list_clear) struct suspended_list list =
		suspended_list_take(cursor_of(cursor_take(&answer, size), size));

	locals->unanswered -= !query->has_failed && !list.incomplete;
	take_table(answer, &locals->table, &list.frames);
	add_stacks(&list, query->process, locals);
}

void locals_gather(struct thread_table *threads, struct query_queue *queries, bool with_tasks,
		   struct locals *locals)
{
	bool has_warned = false;

	locals->names = profile_new(&(struct profile_info){});
	for (struct sampled_process *process = NULL;
	     (process = thread_table_next(threads, process));) {
		const struct runtime *runtime = process->instance.runtime;
		struct query query = {.job = {.read = read_locals, .instance = process->instance},
				      .finish = keep_locals,
				      .context = locals,
				      .process = process};

		if (runtime && !runtime->list_threads && !TAKE(has_warned, true))
			log_warning(
				"process %u runs %s, whose local variables --locals can't show: its JIT keeps many of them out of memory",
				process->who.pid, runtime->program);
		if (!runtime || !runtime->list_threads)
			continue;
		message_add(&query.question, with_tasks);
		message_add_array(&query.question, &process->guests);
		locals->unanswered++;
		query_queue_add(queries, &query);
	}
	query_queue_wait(queries, clock_ns(CLOCK_MONOTONIC) + PATIENCE_NS);
	if (locals->unanswered)
		log_warning(
			"local variables are missing: the memory of a process does not answer, or it has more of them than --locals reads");
}
