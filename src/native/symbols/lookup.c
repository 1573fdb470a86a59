#include "native/symbols/lookup.h"

#include <errno.h>
#include <string.h>

#include "base/log.h"
#include "native/symbols/confine.h"
#include "native/symbols/perf_map_names.h"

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

static int ask_for_names(struct helper **helper, struct symbol_source *source, bool with_debug)
{
	stall_key key = stall_key_of(source->path, with_debug);
	autoarray struct message request = {}, reply = {};
	int r;

	if (!stall_enter(key) || !(*helper = *helper ?: helper_take_fresh()))
		return -ETIMEDOUT;
	elf_file_lend(source->file, &request);
	debug_files_lend(with_debug ? &source->debug : &(struct debug_files){}, &request);
	message_add(&request, source->detail);
	message_add_array(&request, &source->wanted);
	message_add_string(&request, source->path);
	r = helper_run(helper, key, names_job, message_cursor(&request), &reply);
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
	return perf_map_names_read(&source->perf_map, &source->wanted, &source->names);
}

static void read_file(struct helper **helper, struct symbol_source *source)
{
	if (TAKE(source->is_provisional, false))
		names_clear(&source->names);
	forget_if_changed(source);
	drop_known_addresses(source);
	if (!source->wanted.count || source->detail == DETAIL_NONE)
		return;

	/* If it is the debug file that stalls, the file's own symbols do for this profile. */
	if (read_names(helper, source) == -ETIMEDOUT && source->debug.separate &&
	    !source->names.entries.count) {
		source->is_provisional = true;
		ask_for_names(helper, source, false);
	}
	forget_if_changed(source);
}

void sources_look_up(struct symbol_source *const *sources, size_t count,
		     uint64_t losses[static LOSS_COUNT])
{
	cleanup(helper_endp) struct helper *helper = NULL;

	for (size_t i = 0; i < count; i++) {
		struct symbol_source *source = sources[i];
		uint64_t stalls = stall_count();
		int r = 0;

		if (source->file)
			read_file(&helper, source);
		else
			r = read_perf_map(source);
		array_free(&source->wanted);
		if (r == -ETIMEDOUT || stall_count() != stalls || source->debug.stalled)
			losses[LOSS_SYMBOLS_STALLED]++;
		else
			losses[LOSS_SYMBOLS] += r < 0 || source->detail != DETAIL_LINES;
	}
}
