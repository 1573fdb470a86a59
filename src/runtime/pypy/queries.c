#include "runtime/pypy/queries.h"

#include <string.h>

#include "base/units.h"
#include "proc/proc.h"
#include "runtime/pypy/operations.h"

static struct pypy_process *process_of(const struct instance *instance)
{
	_Static_assert(sizeof(struct pypy_process) <= sizeof(instance->state), "it must fit");
	return (struct pypy_process *)instance->state;
}

void pypy_examine_heap(const struct rpython *program, struct interpreter *interpreter)
{
	struct heap_layout *layout = &((struct pypy_interpreter *)interpreter)->heap;

	heap_layout_derive(program, layout);
	if (!layout->sys)
		interpreter_lacks(
			interpreter,
			"thread names of Python's: its dictionaries or instances are not laid out as brood knows them");
}

void pypy_attach(struct instance *instance, const struct interpreter *interpreter, uint64_t bias,
		 const struct instance *like)
{
	struct pypy_process *process = process_of(instance);

	instance->anchor = bias + interpreter->build.pypy.threads;
	*process = (struct pypy_process){interpreter->build.pypy,
					 ((const struct pypy_interpreter *)interpreter)->heap,
					 .bias = bias};
	if (like)
		memcpy(process->hints, process_of(like)->hints, sizeof(process->hints));
}

/* The keys of threading._active are all ints, which a dictionary keeps bare. */
static bool find_threads(void *context, const address_list *idents, uint64_t *objects)
{
	struct heap *heap = context;
	uint64_t failures = heap->memory.failures;
	struct entries active = heap_entries(heap, heap_global(heap, "threading", "_active"));

	each_entry(entry, active, heap) {
		uint64_t thread = heap_reference(heap, entry + WORD);

		if (heap_type(heap, thread) == TYPE_INSTANCE)
			threading_note_active(idents, objects, heap_word(heap, entry), thread);
	}
	return heap->memory.failures == failures;
}

static char *read_name(void *context, uint64_t thread)
{
	struct heap *heap = context;

	return heap_text(heap, heap_attribute(heap, thread, "_name")
				       ?: heap_attribute(heap, thread, "_Thread__name"));
}

void pypy_read_thread_names(struct heap *heap, struct thread_name *threads, size_t count)
{
	struct threading_objects objects = {heap, &heap->memory, find_threads, read_name};

	threading_read_names(&objects, threads, count);
}

void pypy_name_threads(struct instance *instance, struct thread_name *threads, size_t count)
{
	autofree struct heap *heap =
		heap_new(process_of(instance), instance->tid, THREAD_NAMES_BUDGET);

	if (heap->process->layout.sys)
		pypy_read_thread_names(heap, threads, count);
}

char *pypy_why_no_suspended(const struct instance *instance)
{
	if (process_of(instance)->layout.has_tasks)
		return NULL;
	return xstrdup(
		"a PyPy whose tasks can't be shown: it is older than Python 3.7, or its objects are not laid out as brood knows them");
}

void pypy_list_suspended(struct instance *instance, struct suspended_list *list)
{
	struct pypy_process *process = process_of(instance);
	autofree struct heap *heap = heap_new(process, instance->tid, SUSPENDED_BUDGET);

	if (!process->layout.has_tasks)
		return;
	process->own_pid = process->own_pid ?: proc_own_pid(instance->pid);
	pypy_read_tasks(heap, list);
	list->incomplete |= !heap->memory.budget;
}
