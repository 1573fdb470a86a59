#include "runtime/cpython/threads.h"

#include <string.h>

#include "runtime/cpython/container.h"

#define MAX_READINGS 4

static int compare_idents(const void *a, const void *b)
{
	return COMPARE(((const struct thread_name *)a)->ident,
		       ((const struct thread_name *)b)->ident);
}

static size_t first_with_ident(const struct thread_name *threads, size_t count, uint64_t ident)
{
	size_t low = 0, high = count;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (threads[middle].ident < ident)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* An ident is its own hash, so the keys of threading._active needn't be read. */
static void find_threads(struct remote *remote, uint64_t interpreter,
			 const struct thread_name *threads, size_t count, uint64_t *objects)
{
	uint64_t threading = interpreter_module(remote, interpreter, KEY_THREADING);
	struct entries active;

	if (!dict_open(remote, object_attribute(remote, threading, KEY_ACTIVE), &active))
		return;
	for (uint64_t index = 0; index < active.count && !remote_exhausted(remote); index++) {
		struct entry entry = dict_entry(remote, &active, index);

		for (size_t i = first_with_ident(threads, count, entry.hash);
		     entry.value && i < count && threads[i].ident == entry.hash; i++)
			objects[i] = entry.value;
	}
}

/* Returns whether every thread is settled. */
static bool read_once(struct remote *remote, struct thread_name *threads, size_t count)
{
	enum key key = remote->runtime->build->major < 3 ? KEY_OLD_NAME : KEY_NAME;
	autofree uint64_t *objects = xcalloc(count, sizeof(*objects));
	uint64_t interpreters[MAX_INTERPRETERS], failures = remote->failures;
	size_t interpreter_count = remote_interpreters(remote, interpreters);
	bool whole, settled = true;

	/* A thread that is in several interpreters goes by its name in the oldest. */
	for (size_t i = 0; i < interpreter_count; i++)
		find_threads(remote, interpreters[i], threads, count, objects);
	whole = remote->failures == failures;

	for (size_t i = 0; i < count; i++) {
		struct thread_name *thread = &threads[i];
		char *name;

		if (thread->sure)
			continue;
		name = object_text(remote, object_attribute(remote, objects[i], key));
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

void thread_names_read(struct remote *remote, struct thread_name *threads, size_t count)
{
	qsort(threads, count, sizeof(*threads), compare_idents);
	for (int i = 0; i < MAX_READINGS && !read_once(remote, threads, count); i++)
		remote_refresh(remote);
}
