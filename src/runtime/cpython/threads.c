#include "runtime/cpython/threads.h"

#include "runtime/cpython/dict.h"

/* An ident is its own hash, so the keys of threading._active needn't be read. */
static void find_in_interpreter(struct target *target, uint64_t interpreter,
				const address_list *idents, uint64_t *objects)
{
	uint64_t threading = interpreter_module(target, interpreter, "threading");
	struct dict_entries active;

	if (!dict_open(target, object_attribute(target, threading, "_active"), &active))
		return;
	for (uint64_t index = 0; index < active.count && !out_of_budget(target); index++) {
		struct dict_entry entry = dict_entry(target, &active, index);

		threading_note_active(idents, objects, entry.hash, entry.value);
	}
}

static bool find_threads(void *context, const address_list *idents, uint64_t *objects)
{
	struct target *target = context;
	autoarray address_list interpreters = {};
	uint64_t failures = target->memory.failures;

	/* A thread that is in several interpreters goes by its name in the oldest. */
	read_interpreters(target, &interpreters);
	array_each(interpreter, &interpreters)
		find_in_interpreter(target, *interpreter, idents, objects);
	return target->memory.failures == failures;
}

static char *read_name(void *context, uint64_t thread)
{
	struct target *target = context;
	const char *key = target->process->build.version.major < 3 ? "_Thread__name" : "_name";

	return object_text(target, object_attribute(target, thread, key));
}

void thread_names_read(struct target *target, struct thread_name *threads, size_t count)
{
	struct threading_objects objects = {target, &target->memory, find_threads, read_name};

	threading_read_names(&objects, threads, count);
}
