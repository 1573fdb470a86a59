/*
 * An answer can change only where a function, a row of the line table or a range of DWARF starts
 * or ends. Those addresses are looked up as any others are.
 */
#include "native/symbols/indexer.h"

#include <gelf.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>

#include "base/units.h"
#include "native/symbols/resolver.h"
#include "native/unwind/cfi.h"

/* A file is indexed in windows, since libdw keeps all that it has read. */
#define LEAST_WINDOW KIB(32)
#define MOST_WINDOWS 32

struct indexer {
	struct resolver resolver;
	struct index_builder *builder;
	address_list starts; /* of all that resolver_find() can find; from 0 to UINT64_MAX */
	extent_list extents;
	uint64_t code_size;
	struct function function;  /* that of the last address */
	struct names frames;	   /* those of the address at hand */
	ARRAY(struct name) before; /* and of the last */
};

static void indexer_clear(struct indexer *indexer)
{
	resolver_close(&indexer->resolver);
	array_free(&indexer->starts);
	array_free(&indexer->extents);
	names_clear(&indexer->frames);
	array_free(&indexer->before);
}

static void list_starts(struct indexer *indexer)
{
	const struct resolver *resolver = &indexer->resolver;
	address_list *starts = &indexer->starts;
	GElf_Shdr header;

	array_push(starts, 0);
	array_push(starts, UINT64_MAX);
	array_each(symbol, &resolver->symbols)
		array_push(starts, symbol->start);
	cfi_list_starts(resolver->cfi, starts);
	for (Elf_Scn *section = NULL; (section = elf_nextscn(resolver->elf, section));) {
		if (gelf_getshdr(section, &header) && header.sh_flags & SHF_EXECINSTR) {
			array_push(starts, header.sh_addr);
			array_push(starts, header.sh_addr + header.sh_size);
			indexer->code_size += header.sh_size;
		}
	}
	address_list_sort(starts);
}

static uint64_t start_after(const struct indexer *indexer, uint64_t address)
{
	return indexer->starts.items[array_count_up_to(&indexer->starts, address)];
}

/* A line table has many rows that differ only in their column. */
static bool is_repeat(struct indexer *indexer)
{
	size_t count = indexer->frames.entries.count, size = count * sizeof(struct name);

	if (count == indexer->before.count &&
	    memcmp(indexer->frames.entries.items, indexer->before.items, size) == 0)
		return true;
	indexer->before.count = 0;
	array_each(name, &indexer->frames.entries)
		array_push(&indexer->before, *name);
	return false;
}

/* For addresses that have the same locations. */
static void index_span(struct indexer *indexer, struct span span, const location_list *locations)
{
	struct function *function = &indexer->function;

	for (uint64_t address = span.start; address < span.end; address = function->same.end) {
		if (address >= function->same.end) {
			uint64_t next = start_after(indexer, address);

			*function = resolver_find(&indexer->resolver, address);
			if (function->start == NO_FUNCTION || function->same.end > next ||
			    function->same.end <= address)
				function->same.end = next;
		}
		indexer->frames.entries.count = 0;
		resolver_add_frames(&indexer->resolver, (struct name){.function = function->start},
				    function, locations);
		if (!is_repeat(indexer))
			index_builder_add(indexer->builder, address, &indexer->frames);
	}
}

/* What has been unpacked, or belongs to other windows, need not stay resident. */
static void release_pages(Elf *mapped)
{
	size_t size;
	char *start = elf_rawfile(mapped, &size);

	if (start)
		madvise(start, size, MADV_DONTNEED);
}

static struct debuginfo *open_debuginfo(const struct resolver *resolver)
{
	struct debuginfo *info = debuginfo_open(resolver->described, resolver->shared);

	release_pages(resolver->separate);
	return info;
}

static bool list_extents(struct indexer *indexer)
{
	cleanup(debuginfo_freep) struct debuginfo *info = open_debuginfo(&indexer->resolver);

	if (info)
		indexer->extents = debuginfo_extents(info);
	return info;
}

static bool index_window(struct indexer *indexer, struct span window)
{
	const struct resolver *resolver = &indexer->resolver;
	cleanup(debuginfo_freep) struct debuginfo *info = NULL;
	autoarray address_list changes = {};

	array_push(&changes, window.start);
	if (resolver->described) {
		info = open_debuginfo(resolver);
		if (!info)
			return false;
		debuginfo_list_changes(info, &indexer->extents, window, &changes);
		address_list_sort(&changes);
		if (!debuginfo_look_up(info, &changes))
			return false;
	}
	for (size_t i = 0; i < changes.count; i++) {
		uint64_t end = i + 1 < changes.count ? changes.items[i + 1] : window.end;

		index_span(indexer, (struct span){changes.items[i], end},
			   info ? debuginfo_locations(info, i) : NULL);
	}
	return true;
}

void index_file(struct elf_file *file, const struct debug_files *debug, size_t limit,
		struct name_index *index)
{
	cleanup(indexer_clear) struct indexer indexer = {.resolver.names = &indexer.frames};
	uint64_t done = 0, width;

	elf_file_read_by_mapping(file);
	if (resolver_open(&indexer.resolver, file, debug, DETAIL_LINES) != DETAIL_LINES)
		return;
	if (indexer.resolver.described && !list_extents(&indexer))
		return;
	list_starts(&indexer);
	width = MAX(indexer.code_size / MOST_WINDOWS, LEAST_WINDOW);
	indexer.builder = index_builder_new(index);
	while (done < UINT64_MAX && name_index_size(index) < limit) {
		uint64_t end = done < UINT64_MAX - width ? start_after(&indexer, done + width)
							 : UINT64_MAX;

		if (!index_window(&indexer, (struct span){done, end}))
			break;
		done = end;
	}
	index_builder_finish(indexer.builder, done);
}
