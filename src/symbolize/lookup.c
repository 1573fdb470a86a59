#include "symbolize/lookup.h"

#include <errno.h>
#include <string.h>

#include "base/log.h"
#include "symbolize/confine.h"
#include "symbolize/late.h"

typedef ARRAY(struct symbol_source *) source_list;

static void lower_detail(struct symbol_source *source)
{
	if (++source->detail == DETAIL_NONE)
		log_warning("%s: no names, since its symbols are damaged or too large",
			    source->path);
	else
		log_warning(
			"%s: no lines, since its debug information is damaged, incomplete or too large",
			source->path);
}

static void read_source(void *context, size_t index, FILE *out)
{
	struct symbol_source *source = ((source_list *)context)->items[index];
	cleanup(names_clear) struct names names = {};
	enum detail detail = resolve_addresses(source->file, &source->debug, source->detail,
					       &source->wanted, &names);

	fwrite(&detail, sizeof(detail), 1, out);
	names_write(&names, out);
}

static void keep_names(void *context, size_t index, struct cursor output)
{
	struct symbol_source *source = ((source_list *)context)->items[index];
	enum detail detail;

	if (cursor_read(&output, &detail, sizeof(detail)) && detail != source->detail)
		lower_detail(source);
	names_read(&source->names, output);
}

/* Returns how many sources were left unread through no fault of theirs. */
static size_t read_sources(source_list *unread)
{
	struct confined_tasks tasks = {read_source, keep_names, unread, unread->count};

	for (size_t next = 0; next < unread->count;) {
		int r = confine_run(&tasks, &next);

		if (r == -ECANCELED) {
			lower_detail(unread->items[next]);
			next += unread->items[next]->detail == DETAIL_NONE;
		} else if (r < 0) {
			log_warning("cannot start a process to read symbols: %s", strerror(-r));
			return unread->count - next;
		}
	}
	return 0;
}

static void forget_if_changed(struct symbol_source *source)
{
	if (source->detail == DETAIL_NONE || !elf_file_changed(source->file))
		return;
	log_warning("%s: no names, since it was overwritten while in use", source->path);
	source->detail = DETAIL_NONE;
	names_clear(&source->names);
}

static void drop_known_addresses(struct symbol_source *source)
{
	const struct name *known;
	size_t kept = 0;

	names_trim(&source->names);
	array_each(address, &source->wanted)
		if (!names_find(&source->names, *address, &known))
			source->wanted.items[kept++] = *address;
	source->wanted.count = kept;
	address_list_sort(&source->wanted);
}

/* A JIT reuses addresses, so nothing is kept from the last time. */
static int read_perf_map(struct symbol_source *source)
{
	names_clear(&source->names);
	address_list_sort(&source->wanted);
	return late_names_read(&source->perf_map, &source->wanted, &source->names);
}

size_t sources_look_up(struct symbol_source *const *sources, size_t count)
{
	autoarray source_list unread = {};
	size_t failures = 0;

	for (size_t i = 0; i < count; i++) {
		if (!sources[i]->file) {
			failures += read_perf_map(sources[i]) < 0;
			continue;
		}
		forget_if_changed(sources[i]);
		drop_known_addresses(sources[i]);
		if (sources[i]->wanted.count && sources[i]->detail != DETAIL_NONE)
			array_push(&unread, sources[i]);
	}
	failures += read_sources(&unread);
	array_each(source, &unread)
		forget_if_changed(*source);

	for (size_t i = 0; i < count; i++) {
		array_free(&sources[i]->wanted);
		failures += sources[i]->detail != DETAIL_LINES;
	}
	return failures;
}
