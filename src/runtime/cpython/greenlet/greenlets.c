#include "runtime/cpython/greenlet/greenlets.h"

#include <string.h>

#include "base/interner.h"
#include "base/units.h"

/* Threads that have used no greenlet so far take one part in this many of a CPU. */
#define THREAD_SEARCH_SHARE 100

void greenlets_clear(struct greenlets *greenlets)
{
	array_free(&greenlets->owners);
	array_free(&greenlets->pools);
	array_free(&greenlets->slots);
	array_free(&greenlets->taken);
}

bool effort_is_due(const struct effort *effort, uint64_t times)
{
	return clock_ns(CLOCK_MONOTONIC) - effort->ended_at >= times * effort->cost;
}

struct effort effort_since(uint64_t started)
{
	return (struct effort){clock_ns(CLOCK_MONOTONIC),
			       clock_ns(CLOCK_THREAD_CPUTIME_ID) - started};
}

/* On 3.12, releases before 3.0.3 leave a suspended greenlet only its innermost frame. */
static bool is_too_old(const struct target *target, const char *release)
{
	return strverscmp(release, target->process->build.version.minor < 12 ? "2" : "3.0.3") < 0;
}

/* To find that a module is missing takes long, so that is done only when there are new ones. */
static void find_package(struct target *target, uint64_t interpreter, struct greenlet_memo *memo)
{
	uint64_t modules = read_word(target, interpreter + target->objects->interpreter_modules);
	autofree char *release = NULL;
	struct dict_entries entries;
	uint64_t package;

	if (!dict_open(target, modules, &entries) || entries.count == memo->modules)
		return;
	package = dict_get(target, modules, "greenlet");
	release = object_text(target, object_attribute(target, package, "__version__"));
	if (!package)
		memo->modules = entries.count;
	if (!release)
		return;
	memo->interpreter = interpreter;
	memo->is_too_old = is_too_old(target, release);
}

/* A main greenlet can outlive its thread, but then no longer points to the state. */
static void drop_ended_threads(struct target *target, struct greenlets *greenlets)
{
	const struct greenlet_layout *layout = &greenlets->memo.layout;
	uint64_t state_offset = layout->object == WORD ? layout->main + WORD : layout->main;
	size_t kept = 0;

	array_each(owner, &greenlets->owners)
		if (read_word(target, greenlet_pimpl(target, target->layout, owner->main) +
					      state_offset) == owner->state)
			greenlets->owners.items[kept++] = *owner;
	greenlets->owners.count = kept;
}

static void find_new_threads(struct target *target, struct greenlets *greenlets,
			     const thread_pointer_list *threads)
{
	uint64_t started = clock_ns(CLOCK_THREAD_CPUTIME_ID);
	cleanup(interner_clear) struct interner idents = {};
	struct greenlet_search search;

	greenlets->memo.lacks_state = false;
	array_each(owner, &greenlets->owners)
		interner_add(&idents, &owner->ident, sizeof(owner->ident));
	array_each(thread, threads) {
		uint32_t known = interner_count(&idents);

		if (interner_add(&idents, &thread->ident, sizeof(thread->ident)) < known)
			continue;
		greenlet_find_thread(target, target->layout, thread->pointer, &search);
		greenlets->memo.lacks_state |= thread->has_greenlets && !search.found.state;
		if (!search.found.state)
			continue;
		greenlets->memo.layout = search.found.layout;
		array_push(&greenlets->owners,
			   (struct greenlet_owner){search.found.main, thread->ident,
						   search.found.state});
	}
	array_sort(&greenlets->owners, address_compare);
	greenlets->memo.thread_search = effort_since(started);
}

void greenlets_open(struct target *target, struct greenlets *greenlets, struct suspended_list *list)
{
	struct cursor kept = message_cursor(&list->memo);
	struct greenlet_memo *memo = &greenlets->memo;
	autoarray address_list interpreters = {};
	uint64_t main;

	read_interpreters(target, &interpreters);
	if (!interpreters.count || !greenlets_are_readable(target->objects))
		return;
	main = interpreters.items[interpreters.count - 1];
	if (message_take(&kept, *memo) && memo->interpreter && memo->interpreter != main)
		return;
	message_take_array(&kept, &greenlets->owners);
	message_take_array(&kept, &greenlets->pools);
	message_take_array(&kept, &greenlets->slots);
	target->greenlets = greenlets;

	if (!memo->interpreter)
		find_package(target, main, memo);
	list->greenlets.incomplete |= memo->is_too_old;
	if (!memo->interpreter || memo->is_too_old)
		return;
	drop_ended_threads(target, greenlets);
	if (effort_is_due(&memo->thread_search, THREAD_SEARCH_SHARE))
		find_new_threads(target, greenlets, &list->threads);
	/* Where any thread's state has been found, one that lacks it has ended. */
	list->greenlets.incomplete |= memo->lacks_state && !memo->layout.stack;
}

void greenlets_keep(const struct target *target, struct suspended_list *list)
{
	if (!target->greenlets)
		return;
	list->memo.count = 0;
	message_add(&list->memo, target->greenlets->memo);
	message_add_array(&list->memo, &target->greenlets->owners);
	message_add_array(&list->memo, &target->greenlets->pools);
	message_add_array(&list->memo, &target->greenlets->slots);
}
