#include "runtime/threading.h"

#include <string.h>

#define MAX_READINGS 4

void threading_note_active(const address_list *idents, uint64_t *objects, uint64_t ident,
			   uint64_t thread)
{
	for (size_t i = address_list_rank(idents, ident);
	     thread && i < idents->count && idents->items[i] == ident; i++)
		objects[i] = thread;
}

/* Returns whether every thread is settled. */
static bool read_once(const struct threading_objects *reader, struct thread_name *threads,
		      size_t count)
{
	autofree uint64_t *objects = xcalloc(count, sizeof(*objects));
	autoarray address_list idents = {};
	bool whole, settled = true;

	for (size_t i = 0; i < count; i++)
		array_push(&idents, threads[i].ident);
	whole = reader->find_threads(reader->context, &idents, objects);

	for (size_t i = 0; i < count; i++) {
		struct thread_name *thread = &threads[i];
		char *name;

		if (thread->sure)
			continue;
		name = reader->read_name(reader->context, objects[i]);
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

void threading_read_names(const struct threading_objects *objects, struct thread_name *threads,
			  size_t count)
{
	_Static_assert(!offsetof(struct thread_name, ident), "it is what they are sorted by");
	qsort(threads, count, sizeof(*threads), address_compare);
	for (int i = 0; i < MAX_READINGS && !read_once(objects, threads, count); i++)
		memory_cache_refresh(objects->memory);
}
