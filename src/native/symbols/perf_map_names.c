#include "native/symbols/perf_map_names.h"

#include <errno.h>
#include <time.h>

#include "base/units.h"
#include "profile/profile.h"

#define MAX_CPU_NS (5 * NS_PER_S)

struct search {
	const address_list *addresses;
	struct perf_entry *latest; /* for each address; without its name */
};

static void note_entry(void *context, const struct perf_entry *entry)
{
	struct search *search = context;
	const address_list *addresses = search->addresses;

	for (size_t i = address_list_rank(addresses, entry->span.start);
	     i < addresses->count && addresses->items[i] < entry->span.end; i++)
		search->latest[i] =
			(struct perf_entry){.span = entry->span, .offset = entry->offset};
}

static int scan_all(struct held_fd map, struct search *search)
{
	uint64_t deadline = clock_ns(CLOCK_THREAD_CPUTIME_ID) + MAX_CPU_NS;
	struct perf_scan scan = {.visit = note_entry, .context = search};
	int r;

	while ((r = perf_map_scan(map, &scan)) > 0)
		if (clock_ns(CLOCK_THREAD_CPUTIME_ID) > deadline)
			return -ETIME;
	return r;
}

int perf_map_names_read(const struct perf_map_path *path, const address_list *addresses,
			struct names *names)
{
	autofree struct perf_entry *latest = xcalloc(addresses->count, sizeof(*latest));
	cleanup(held_close) struct held_fd map = HELD_NONE;
	int r = perf_map_open(path, &map) ?: scan_all(map, &(struct search){addresses, latest});

	for (size_t i = 0; i < addresses->count; i++) {
		autofree char *text = r == 0 && latest[i].span.end
					      ? perf_map_name(map, latest[i].offset, latest[i].span)
					      : NULL;
		struct perf_function function = {.name = MARKER_UNKNOWN};

		if (text)
			function = perf_function_parse(text);
		names_add(names, &(struct name){
					 .span = {addresses->items[i], addresses->items[i] + 1},
					 .text = function.name,
					 .file = function.file,
					 .start_line = function.start_line,
				 });
	}
	names_sort(names);
	return r == -ENOENT || r == -ESTALE ? 0 : r;
}
