#include "native/symbols/lookup.h"

#include <errno.h>
#include <string.h>

#include "base/log.h"
#include "base/units.h"
#include "native/symbols/confine.h"
#include "native/symbols/indexes.h"
#include "native/symbols/perf_map_names.h"

/* What one file's names may take from one profile to the next. */
#define MAX_NAMES MIB(2)
#define MAX_INDEXED_NAMES KIB(128)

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

/* Returns the detail that was reached. */
static int names_job(struct cursor request, struct message *reply)
{
	cleanup(elf_file_unrefp) struct elf_file *file = elf_file_take(&request);
	cleanup(debug_files_close) struct debug_files debug = debug_files_take(&request);
	cleanup(names_clear) struct names names = {};
	autoarray address_list wanted = {};
	enum detail detail;

	message_take(&request, detail);
	message_take_array(&request, &wanted);
	stall_name("%s or its debug file", message_take_string(&request));
	confine_begin();
	detail = resolve_addresses(file, &debug, detail, &wanted, &names);
	confine_end();
	if (stall_in_job())
		return -ETIMEDOUT;
	names_write(&names, reply);
	return (int)detail;
}

int source_run_job(const struct symbol_source *source, bool with_debug, struct helper **helper,
		   helper_job *job, const struct message *request, struct message *reply)
{
	stall_key key = stall_key_of(source->path, with_debug);

	if (!stall_enter(key) || !(*helper = *helper ?: helper_take_fresh()))
		return -ETIMEDOUT;
	return helper_run(helper, key, job, message_cursor(request), reply);
}

static int ask_for_names(struct helper **helper, struct symbol_source *source, bool with_debug)
{
	autoarray struct message request = {}, reply = {};
	int r;

	elf_file_lend(source->file, &request);
	debug_files_lend(with_debug ? &source->debug : &(struct debug_files){}, &request);
	message_add(&request, source->detail);
	message_add_array(&request, &source->wanted);
	message_add_string(&request, source->path);
	r = source_run_job(source, with_debug, helper, names_job, &request, &reply);
	names_read(&source->names, message_cursor(&reply));
	return r;
}

static int read_names(struct helper **helper, struct symbol_source *source)
{
	int r;

	do {
		r = ask_for_names(helper, source, true);
		if (r != -ETIMEDOUT && r != (int)source->detail)
			lower_detail(source);
	} while (r == -ECANCELED && source->detail != DETAIL_NONE);
	return r;
}

static void forget_if_changed(struct symbol_source *source, uint64_t time)
{
	if (source->detail == DETAIL_NONE || !elf_file_changed_by(source->file, time))
		return;
	log_warning("%s: no names, since it was overwritten while in use", source->path);
	source->detail = DETAIL_NONE;
	names_clear(&source->names);
}

static void drop_known_addresses(struct symbol_source *source)
{
	const struct name *known;
	size_t kept = 0;

	names_trim(&source->names,
		   source->indexed_to == UINT64_MAX ? MAX_INDEXED_NAMES : MAX_NAMES);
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
	return perf_map_names_read(&source->perf_map, &source->wanted, &source->names);
}

static bool are_all_known(const struct symbol_source *source)
{
	const struct name *known;

	array_each(address, &source->wanted)
		if (!names_find(&source->names, *address, &known))
			return false;
	return true;
}

/* Leaves those addresses wanted that only the file itself can name. */
static void recall_names(struct indexes *indexes, struct helper **helper,
			 struct symbol_source *source)
{
	const struct name_index *index = indexes_find(indexes, source);

	if (!index && !are_all_known(source))
		index = indexes_obtain(indexes, source, helper);

	/* An index's entries are wider than a look-up's, and would overlap them. */
	if (source->indexed_to != (index ? index->end : 0))
		names_clear(&source->names);
	source->indexed_to = index ? index->end : 0;
	drop_known_addresses(source);
	if (index && source->wanted.count)
		name_index_look_up(index, &source->wanted, &source->names);
}

static void read_file(struct indexes *indexes, struct helper **helper, struct symbol_source *source,
		      uint64_t began)
{
	if (TAKE(source->is_provisional, false))
		names_clear(&source->names);
	forget_if_changed(source, began);
	if (source->detail == DETAIL_NONE)
		return;
	recall_names(indexes, helper, source);
	if (!source->wanted.count)
		return;

	/* If it is the debug file that stalls, the file's own symbols do for this profile. */
	if (read_names(helper, source) == -ETIMEDOUT && source->debug.separate &&
	    !source->names.entries.count) {
		source->is_provisional = true;
		ask_for_names(helper, source, false);
	}
	forget_if_changed(source, UINT64_MAX);
}

static void look_at_files(struct symbol_source *const *sources, size_t count, uint64_t time)
{
	autoarray ARRAY(struct elf_file *) files = {};

	for (size_t i = 0; i < count; i++)
		if (sources[i]->detail != DETAIL_NONE)
			array_push(&files, sources[i]->file);
	elf_files_look(files.items, files.count, time);
}

void sources_look_up(struct indexes *indexes, struct symbol_source *const *sources, size_t count,
		     uint64_t losses[static LOSS_COUNT])
{
	cleanup(helper_endp) struct helper *helper = NULL;
	uint64_t began = clock_ns(CLOCK_MONOTONIC);

	look_at_files(sources, count, began);
	indexes_begin_profile(indexes);
	for (size_t i = 0; i < count; i++) {
		struct symbol_source *source = sources[i];
		uint64_t stalls = stall_count();
		int r = 0;

		if (source->file)
			read_file(indexes, &helper, source, began);
		else
			r = read_perf_map(source);
		array_free(&source->wanted);
		if (r == -ETIMEDOUT || stall_count() != stalls || source->debug.stalled)
			losses[LOSS_SYMBOLS_STALLED]++;
		else
			losses[LOSS_SYMBOLS] += r < 0 || source->detail != DETAIL_LINES;
	}
}
