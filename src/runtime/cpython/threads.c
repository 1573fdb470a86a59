#include "runtime/cpython/threads.h"

#include <string.h>

#include "runtime/cpython/dict.h"

#define MAX_READINGS 4

/* An ident is its own hash, so the keys of threading._active needn't be read. */
static void find_threads(struct target *target, uint64_t interpreter, const address_list *idents,
			 uint64_t *objects)
{
	uint64_t threading = interpreter_module(target, interpreter, "threading");
	struct dict_entries active;

	if (!dict_open(target, object_attribute(target, threading, "_active"), &active))
		return;
	for (uint64_t index = 0; index < active.count && !out_of_budget(target); index++) {
		struct dict_entry entry = dict_entry(target, &active, index);

		for (size_t i = address_list_rank(idents, entry.hash);
		     entry.value && i < idents->count && idents->items[i] == entry.hash; i++)
			objects[i] = entry.value;
	}
}

/* Returns whether every thread is settled. */
static bool read_once(struct target *target, struct thread_name *threads, size_t count)
{
	const char *key = target->process->build.version.major < 3 ? "_Thread__name" : "_name";
	autofree uint64_t *objects = xcalloc(count, sizeof(*objects));
	autoarray address_list interpreters = {}, idents = {};
	uint64_t failures = target->failures;
	bool whole, settled = true;

	for (size_t i = 0; i < count; i++)
		array_push(&idents, threads[i].ident);
	/* A thread that is in several interpreters goes by its name in the oldest. */
	read_interpreters(target, &interpreters);
	array_each(interpreter, &interpreters)
		find_threads(target, *interpreter, &idents, objects);
	whole = target->failures == failures;

	for (size_t i = 0; i < count; i++) {
		struct thread_name *thread = &threads[i];
		char *name;

		if (thread->sure)
			continue;
		name = object_text(target, object_attribute(target, objects[i], key));
		if (name)
			thread->sure = thread->name && strcmp(name, thread->name) == 0;
		else
			thread->sure = whole && !objects[i] && !thread->name;
		free(thread->name);
		thread->name = name;
		settled &= thread->sure;
	}
	return settled;
}

void thread_names_read(struct target *target, struct thread_name *threads, size_t count)
{
	_Static_assert(!offsetof(struct thread_name, ident), "it is what they are sorted by");
	qsort(threads, count, sizeof(*threads), address_compare);
	for (int i = 0; i < MAX_READINGS && !read_once(target, threads, count); i++)
		target_refresh(target);
}
