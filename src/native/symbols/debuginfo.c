#include "native/symbols/debuginfo.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <string.h>

#include "elf/section.h"

#define MAX_NESTING 256
#define MAX_INLINED 64

struct debuginfo {
	Dwarf *dwarf, *shared;
	const address_list *addresses;
	location_list *locations; /* one for each address */
	struct interner paths;
	Dwarf_Die unit; /* the one being read */
};

/* Steps through the addresses that lie in a DIE's code. */
struct matches {
	Dwarf_Die *die;
	ptrdiff_t offset;
	Dwarf_Addr base;
	size_t next, end;
};

static bool next_match(const struct debuginfo *info, struct matches *matches, size_t *index)
{
	Dwarf_Addr start, end;

	while (matches->next >= matches->end) {
		matches->offset =
			dwarf_ranges(matches->die, matches->offset, &matches->base, &start, &end);
		if (matches->offset <= 0)
			return false;

		/* Code that the linker dropped is described as lying at 0 or 1. */
		matches->next = address_list_rank(info->addresses, start);
		matches->end = start > 1 ? address_list_rank(info->addresses, end) : 0;
	}
	*index = matches->next++;
	return true;
}

static const char *text_of(Dwarf_Die *die, unsigned name)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static bool number_of(Dwarf_Die *die, unsigned name, Dwarf_Word *number)
{
	Dwarf_Attribute attribute;

	return dwarf_formudata(dwarf_attr(die, name, &attribute), number) == 0;
}

static const char *full_path(struct debuginfo *info, const char *path)
{
	const char *folder = text_of(&info->unit, DW_AT_comp_dir);
	autofree char *joined = NULL;

	/* Reproducible builds have a relative folder, which libdw may have put in front already. */
	if (!path || path[0] == '/' || !folder || folder[0] != '/')
		return path;
	joined = xasprintf("%s/%s", folder, path);
	return interner_get(&info->paths, interner_add(&info->paths, joined, strlen(joined)), NULL);
}

static void set_call_site(struct debuginfo *info, struct location *caller, Dwarf_Die *inlined)
{
	Dwarf_Files *files;
	Dwarf_Word number;

	if (number_of(inlined, DW_AT_call_line, &number))
		caller->line = (uint32_t)number;
	if (number_of(inlined, DW_AT_call_file, &number) &&
	    dwarf_getsrcfiles(&info->unit, &files, NULL) == 0)
		caller->file = full_path(info, dwarf_filesrc(files, number, NULL, NULL));
}

static struct location location_of(Dwarf_Die *function)
{
	const char *linkage_name = text_of(function, DW_AT_linkage_name);
	const char *name = text_of(function, DW_AT_name);
	int line = 0;

	/* In C, a linkage name is an internal alias such as `__GI_memcpy`. */
	if (linkage_name &&
	    (!name || strncmp(linkage_name, "_Z", 2) == 0 || strncmp(linkage_name, "_R", 2) == 0))
		name = linkage_name;
	dwarf_decl_line(function, &line);
	return (struct location){.symbol = name, .start_line = line};
}

static void visit_function(struct debuginfo *info, Dwarf_Die *function, bool is_inlined)
{
	struct matches matches = {.die = function};

	for (size_t i; next_match(info, &matches, &i);) {
		location_list *locations = &info->locations[i];

		if (!is_inlined)
			locations->count = 0;
		else if (locations->count && locations->count <= MAX_INLINED)
			set_call_site(info, &locations->items[locations->count - 1], function);
		else
			continue;
		array_push(locations, location_of(function));
	}
}

/* Visits every DIE, since a lambda's code can be described anywhere, even inside a type. */
static void visit_unit(struct debuginfo *info)
{
	Dwarf_Die path[MAX_NESTING];
	size_t depth = dwarf_child(&info->unit, &path[0]) == 0;

	while (depth) {
		Dwarf_Die *die = &path[depth - 1];
		int tag = dwarf_tag(die);

		if (tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine)
			visit_function(info, die, tag == DW_TAG_inlined_subroutine);
		if (depth < MAX_NESTING && dwarf_child(die, &path[depth]) == 0)
			depth++;
		else
			while (depth && dwarf_siblingof(&path[depth - 1], &path[depth - 1]) != 0)
				depth--;
	}
}

static void set_line(struct debuginfo *info, size_t index)
{
	Dwarf_Line *row = dwarf_getsrc_die(&info->unit, info->addresses->items[index]);
	location_list *locations = &info->locations[index];
	struct location *innermost;
	int line;

	if (!row || dwarf_lineno(row, &line) < 0)
		return;

	/* Assembly code has lines but no functions. */
	if (!locations->count)
		array_push(locations, (struct location){});
	innermost = &locations->items[locations->count - 1];
	innermost->file = full_path(info, dwarf_linesrc(row, NULL, NULL));
	innermost->line = line;
}

static bool read_unit(struct debuginfo *info)
{
	struct matches matches = {.die = &info->unit};
	size_t index, count;
	Dwarf_Lines *lines;

	if (!next_match(info, &matches, &index))
		return true;
	if (dwarf_hasattr(&info->unit, DW_AT_stmt_list) &&
	    dwarf_getsrclines(&info->unit, &lines, &count) < 0)
		return false;
	visit_unit(info);
	do
		set_line(info, index);
	while (next_match(info, &matches, &index));
	return true;
}

static Dwarf *begin(Elf *elf)
{
	Dwarf *dwarf;

	if (!elf)
		return NULL;

	/*
	 * Given a descriptor, libdw walks its path among brood's own mounts, which may stall.
	 * This takes it away, unless the file was too large to map.
	 */
	elf_cntl(elf, ELF_C_FDREAD);
	dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL);

	/* libdw's own handler calls exit(). */
	if (dwarf)
		dwarf_new_oom_handler(dwarf, out_of_memory);
	return dwarf;
}

struct debuginfo *debuginfo_read(Elf *elf, Elf *shared, const address_list *addresses)
{
	cleanup(debuginfo_freep) struct debuginfo *info = xnew(struct debuginfo);
	Dwarf_CU *unit = NULL;
	GElf_Shdr header;

	info->addresses = addresses;
	info->locations = xcalloc(addresses->count, sizeof(*info->locations));
	info->shared = begin(shared);

	/* Left without the shared file, libdw would open whichever path the link names. */
	if (!info->shared && elf_section_find(elf, ".gnu_debugaltlink", &header))
		return NULL;
	info->dwarf = begin(elf);
	if (!info->dwarf)
		return NULL;
	if (info->shared)
		dwarf_setalt(info->dwarf, info->shared);

	while (dwarf_get_units(info->dwarf, unit, &unit, NULL, NULL, &info->unit, NULL) == 0)
		if (info->unit.addr && !read_unit(info))
			return NULL;
	return unit ? TAKE_PTR(info) : NULL;
}

void debuginfo_free(struct debuginfo *info)
{
	if (!info)
		return;
	for (size_t i = 0; i < info->addresses->count; i++)
		array_free(&info->locations[i]);
	free(info->locations);
	interner_clear(&info->paths);
	dwarf_end(info->dwarf);
	dwarf_end(info->shared);
	free(info);
}

const location_list *debuginfo_locations(const struct debuginfo *info, size_t index)
{
	return &info->locations[index];
}
