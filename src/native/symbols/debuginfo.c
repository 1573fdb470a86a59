#include "native/symbols/debuginfo.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <string.h>
#include <sys/param.h>

#include "elf/section.h"

#define MAX_NESTING 256
#define MAX_INLINED 64
#define DROPPED_CODE 1 /* what the linker has dropped is described as lying here, or at 0 */

struct unit {
	Dwarf_Die die;
	ARRAY(Dwarf_Die) functions; /* those that matter, inlined ones too, outermost first */
};

/* A location, and the one that it is inlined in. */
struct link {
	struct location location;
	uint32_t caller, depth;
};

struct debuginfo {
	Dwarf *dwarf, *shared;
	ARRAY(struct unit) units; /* those that matter */
	Dwarf_Die *unit;	  /* the one being read */
	struct interner paths;

	/* If changes have been listed. */
	struct span window;
	address_list *changes;

	const address_list *addresses;
	uint32_t *innermost;	  /* a link for each address */
	ARRAY(struct link) links; /* the first is none */
	location_list answer;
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
		matches->next = address_list_rank(info->addresses, start);
		matches->end = start > DROPPED_CODE ? address_list_rank(info->addresses, end) : 0;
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
	const char *folder = text_of(info->unit, DW_AT_comp_dir);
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
	    dwarf_getsrcfiles(info->unit, &files, NULL) == 0)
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

static struct link *innermost_at(const struct debuginfo *info, size_t index)
{
	return &info->links.items[info->innermost[index]];
}

static void add_link(struct debuginfo *info, size_t index, struct location location)
{
	struct link link = {location, info->innermost[index], innermost_at(info, index)->depth + 1};

	info->innermost[index] = info->links.count;
	array_push(&info->links, link);
}

static void read_function(struct debuginfo *info, Dwarf_Die *function)
{
	bool is_inlined = dwarf_tag(function) == DW_TAG_inlined_subroutine;
	struct location location = location_of(function);
	struct matches matches = {.die = function};

	for (size_t i; next_match(info, &matches, &i);) {
		struct link *caller = innermost_at(info, i);

		if (!is_inlined)
			info->innermost[i] = 0;
		else if (caller->depth && caller->depth <= MAX_INLINED)
			set_call_site(info, &caller->location, function);
		else
			continue;
		add_link(info, i, location);
	}
}

static void set_line(struct debuginfo *info, size_t index)
{
	Dwarf_Line *row = dwarf_getsrc_die(info->unit, info->addresses->items[index]);
	struct location *innermost;
	int line;

	if (!row || dwarf_lineno(row, &line) < 0)
		return;

	/* Assembly code has lines but no functions. */
	if (!info->innermost[index])
		add_link(info, index, (struct location){});
	innermost = &innermost_at(info, index)->location;
	innermost->file = full_path(info, dwarf_linesrc(row, NULL, NULL));
	innermost->line = line;
}

static bool read_unit(struct debuginfo *info, struct unit *unit)
{
	struct matches matches = {.die = &unit->die};
	Dwarf_Lines *lines;
	size_t count;

	info->unit = &unit->die;
	if (dwarf_hasattr(info->unit, DW_AT_stmt_list) &&
	    dwarf_getsrclines(info->unit, &lines, &count) < 0)
		return false;
	array_each(function, &unit->functions)
		read_function(info, function);
	for (size_t i; next_match(info, &matches, &i);)
		set_line(info, i);
	return true;
}

typedef bool die_test(struct debuginfo *info, Dwarf_Die *die);

/* Visits every DIE, since a lambda's code can be described anywhere, even inside a type. */
static void gather_functions(struct debuginfo *info, struct unit *unit, die_test *matters)
{
	Dwarf_Die path[MAX_NESTING];
	size_t depth = dwarf_child(&unit->die, &path[0]) == 0;

	while (depth) {
		Dwarf_Die *die = &path[depth - 1];
		int tag = dwarf_tag(die);

		if ((tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine) &&
		    matters(info, die))
			array_push(&unit->functions, *die);
		if (depth < MAX_NESTING && dwarf_child(die, &path[depth]) == 0)
			depth++;
		else
			while (depth && dwarf_siblingof(&path[depth - 1], &path[depth - 1]) != 0)
				depth--;
	}
}

/* The DIE's `addr` is NULL for a unit that libdw doesn't understand. */
static bool next_unit(const struct debuginfo *info, Dwarf_CU **last, Dwarf_Die *die)
{
	return dwarf_get_units(info->dwarf, *last, last, NULL, NULL, die, NULL) == 0;
}

static void gather_unit(struct debuginfo *info, Dwarf_Die *die, die_test *matters)
{
	struct unit unit = {.die = *die};

	if (die->addr && matters(info, die)) {
		gather_functions(info, &unit, matters);
		array_push(&info->units, unit);
	}
}

static bool has_match(struct debuginfo *info, Dwarf_Die *die)
{
	size_t index;

	return next_match(info, &(struct matches){.die = die}, &index);
}

static void note_change(struct debuginfo *info, uint64_t address)
{
	if (span_contains(info->window, address))
		array_push(info->changes, address);
}

/* Returns whether the DIE has code in the window. */
static bool note_ranges(struct debuginfo *info, Dwarf_Die *die)
{
	Dwarf_Addr base, start, end;
	bool overlaps = false;

	for (ptrdiff_t offset = 0; (offset = dwarf_ranges(die, offset, &base, &start, &end)) > 0;) {
		if (start <= DROPPED_CODE || start >= info->window.end || end <= info->window.start)
			continue;
		note_change(info, start);
		note_change(info, end);
		overlaps = true;
	}
	return overlaps;
}

static void note_lines(struct debuginfo *info, Dwarf_Die *unit)
{
	Dwarf_Lines *lines;
	Dwarf_Addr address;
	size_t count;

	if (dwarf_getsrclines(unit, &lines, &count) < 0)
		return;
	for (size_t i = 0; i < count; i++)
		if (dwarf_lineaddr(dwarf_onesrcline(lines, i), &address) == 0)
			note_change(info, address);
}

/* libdw unpacks every section that it knows, and these are a sixth of them or more. */
static void hide_unused_sections(Elf *elf)
{
	static const char *const unused[] = {
		".debug_loc",	".debug_loclists", ".debug_macinfo", ".debug_macro",
		".debug_frame", ".debug_pubnames", ".debug_aranges",
	};
	GElf_Shdr header;

	for (size_t i = 0; i < ARRAY_SIZE(unused); i++) {
		Elf_Scn *section = elf_section_find(elf, unused[i], &header);

		if (section && header.sh_flags & SHF_COMPRESSED) {
			header.sh_type = SHT_NOBITS;
			gelf_update_shdr(section, &header);
		}
	}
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
	hide_unused_sections(elf);
	dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL);

	/* libdw's own handler calls exit(). */
	if (dwarf)
		dwarf_new_oom_handler(dwarf, out_of_memory);
	return dwarf;
}

struct debuginfo *debuginfo_open(Elf *elf, Elf *shared)
{
	cleanup(debuginfo_freep) struct debuginfo *info = xnew(struct debuginfo);
	GElf_Shdr header;
	Dwarf_CU *first;

	info->shared = begin(shared);

	/* Left without the shared file, libdw would open whichever path the link names. */
	if (!info->shared && elf_section_find(elf, ".gnu_debugaltlink", &header))
		return NULL;
	info->dwarf = begin(elf);
	if (!info->dwarf)
		return NULL;
	if (info->shared)
		dwarf_setalt(info->dwarf, info->shared);
	return dwarf_get_units(info->dwarf, NULL, &first, NULL, NULL, NULL, NULL) == 0
		       ? TAKE_PTR(info)
		       : NULL;
}

static struct span extent_of(Dwarf_Die *unit)
{
	struct span extent = {UINT64_MAX, 0};
	Dwarf_Addr base, start, end;

	for (ptrdiff_t offset = 0; (offset = dwarf_ranges(unit, offset, &base, &start, &end)) > 0;)
		if (start > DROPPED_CODE)
			extent = (struct span){MIN(extent.start, start), MAX(extent.end, end)};
	return extent;
}

extent_list debuginfo_extents(struct debuginfo *info)
{
	extent_list extents = {};
	Dwarf_Die die;

	for (Dwarf_CU *unit = NULL; next_unit(info, &unit, &die);)
		array_push(&extents, die.addr ? extent_of(&die) : (struct span){});
	return extents;
}

void debuginfo_list_changes(struct debuginfo *info, const extent_list *extents, struct span window,
			    address_list *changes)
{
	Dwarf_CU *last = NULL;
	Dwarf_Die die;

	info->window = window;
	info->changes = changes;
	array_each(extent, extents) {
		if (!next_unit(info, &last, &die))
			break;
		if (extent->start < window.end && extent->end > window.start)
			gather_unit(info, &die, note_ranges);
	}
	array_each(unit, &info->units)
		note_lines(info, &unit->die);
}

bool debuginfo_look_up(struct debuginfo *info, const address_list *addresses)
{
	Dwarf_Die die;

	info->addresses = addresses;
	info->innermost = xcalloc(addresses->count, sizeof(*info->innermost));
	array_push(&info->links, (struct link){});
	for (Dwarf_CU *unit = NULL; !info->changes && next_unit(info, &unit, &die);)
		gather_unit(info, &die, has_match);
	array_each(unit, &info->units)
		if (!read_unit(info, unit))
			return false;
	return true;
}

void debuginfo_free(struct debuginfo *info)
{
	if (!info)
		return;
	array_each(unit, &info->units)
		array_free(&unit->functions);
	array_free(&info->units);
	interner_clear(&info->paths);
	free(info->innermost);
	array_free(&info->links);
	array_free(&info->answer);
	dwarf_end(info->dwarf);
	dwarf_end(info->shared);
	free(info);
}

const location_list *debuginfo_locations(struct debuginfo *info, size_t index)
{
	const struct link *link = innermost_at(info, index);

	info->answer.count = 0;
	array_reserve(&info->answer, link->depth);
	for (info->answer.count = link->depth; link->depth; link = &info->links.items[link->caller])
		info->answer.items[link->depth - 1] = link->location;
	return &info->answer;
}
