/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
#include "core/locate.h"

#include <linux/auxvec.h>
#include <linux/elf.h>

#define MAX_SEGMENTS 64
#define MAX_DYNAMIC_ENTRIES 256
#define MAX_LIBRARIES 2048

/* The loader lists a library a moment after it maps it, so one look isn't enough. */
#define LOOKS_TO_SETTLE 2

/* The start of <link.h>'s struct link_map, which glibc and musl agree on. */
struct link_map {
	__u64 address;
	__u64 name;
	__u64 dynamic;
	__u64 next;
};

#define R_DEBUG_MAP 8 /* where struct r_debug has its first link_map */

struct locate {
	const struct target *target;
	struct locate_space *space;
};

static bool try_image(const struct locate *locate, __u64 header)
{
	struct locate_space *space = locate->space;
	__u64 fingerprint;

	if (!read_memory(locate->target, &space->image, sizeof(space->image), header)) {
		space->unsure = true;
		return false;
	}
	fingerprint = hash_buffer(&space->image, FINGERPRINT_WORDS);
	if (!bpf_map_lookup_elem(&interpreters, &fingerprint))
		return false;
	space->found = (struct runtime_ref){fingerprint, header};
	return true;
}

static long note_auxv_pair(__u32 index, struct locate *locate)
{
	struct locate_space *space = locate->space;
	const __u64 *pair = &space->image.word[2 * at_most(index, AUXV_PAIRS)];

	if (pair[0] == AT_PHDR)
		space->segments = pair[1];
	if (pair[0] == AT_PHNUM)
		space->segment_count = pair[1];
	return pair[0] == AT_NULL ? LOOP_BREAK : LOOP_CONTINUE;
}

static long note_segment(__u32 index, struct locate *locate)
{
	struct locate_space *space = locate->space;
	Elf64_Phdr *segment = (void *)&space->image;

	if (!read_memory(locate->target, segment, sizeof(*segment),
			 space->segments + index * sizeof(*segment))) {
		space->unsure = true;
		return LOOP_BREAK;
	}
	if (segment->p_type == PT_PHDR)
		space->bias = space->segments - segment->p_vaddr;
	if (segment->p_type == PT_LOAD && segment->p_offset == 0)
		space->header = segment->p_vaddr;
	if (segment->p_type == PT_DYNAMIC)
		space->dynamic = segment->p_vaddr;
	return LOOP_CONTINUE;
}

static long note_dynamic_entry(__u32 index, struct locate *locate)
{
	struct locate_space *space = locate->space;
	Elf64_Dyn *entry = (void *)&space->image;

	read_memory(locate->target, entry, sizeof(*entry),
		    space->bias + space->dynamic + index * sizeof(*entry));
	if (entry->d_tag == DT_DEBUG)
		space->r_debug = entry->d_un.d_ptr;
	return entry->d_tag == DT_DEBUG || entry->d_tag == DT_NULL ? LOOP_BREAK : LOOP_CONTINUE;
}

/* Tries the program itself, and on the way learns where the loader keeps its list. */
static bool try_program(struct locate *locate, struct mm_struct *mm)
{
	struct locate_space *space = locate->space;

	space->segments = space->segment_count = space->bias = space->header = space->dynamic = 0;
	bpf_core_read(&space->image, sizeof(mm->saved_auxv), &mm->saved_auxv);
	repeat(AUXV_PAIRS, note_auxv_pair, locate);
	repeat(at_most(space->segment_count, MAX_SEGMENTS), note_segment, locate);
	if (space->unsure)
		return false;
	if (space->dynamic)
		repeat(MAX_DYNAMIC_ENTRIES, note_dynamic_entry, locate);
	return try_image(locate, space->bias + space->header);
}

static long try_library(__u32 index, struct locate *locate)
{
	struct locate_space *space = locate->space;
	struct link_map link;

	if (out_of_budget(locate->target) ||
	    !read_memory(locate->target, &link, sizeof(link), space->link)) {
		space->unsure = true;
		return LOOP_BREAK;
	}
	space->link = link.next;
	/* The program comes first, and has been tried. */
	if (index > 0 && try_image(locate, link.address))
		return LOOP_BREAK;
	return link.next ? LOOP_CONTINUE : LOOP_BREAK;
}

static bool search_is_current(const struct search *search, struct mm_struct *mm)
{
	return search->exec_vm == mm->exec_vm && search->generation == control.generation;
}

bool search_is_settled(const struct search *search, struct mm_struct *mm)
{
	return search_is_current(search, mm) && search->looks >= LOOKS_TO_SETTLE;
}

void locate_interpreter(const struct target *target, struct mm_struct *mm, struct process *process,
			struct locate_space *space)
{
	struct locate locate = {target, space};
	struct search *search = &process->search;
	struct runtime_ref *hint;

	if (search_is_settled(search, mm))
		return;
	if (!search_is_current(search, mm))
		*search = (struct search){mm->exec_vm, search->r_debug, control.generation, 0};
	search->looks++;

	space->found = (struct runtime_ref){};
	space->unsure = false;
	space->r_debug = search->r_debug;
	if (!try_program(&locate, mm) && space->r_debug) {
		space->link = read_word(target, space->r_debug + R_DEBUG_MAP);
		repeat(MAX_LIBRARIES, try_library, &locate);
	}
	search->r_debug = space->r_debug;

	/* A forked child lacks the pages that only its parent has touched, but has its result. */
	if (space->unsure && process->runtime_ref.fingerprint)
		return;
	hint = bpf_map_lookup_elem(&hints, &process->who.image);
	if (space->found.fingerprint)
		process->runtime_ref = space->found;
	else if (hint)
		process->runtime_ref = *hint;
}
