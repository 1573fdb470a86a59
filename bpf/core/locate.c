/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
#include "core/locate.h"

#include <linux/auxvec.h>
#include <linux/elf.h>

#define DT_GNU_HASH 0x6ffffef5 /* which older kernels' headers lack */

#define MAX_SEGMENTS 64
#define MAX_DYNAMIC_ENTRIES 256
#define MAX_CHAIN_LENGTH 32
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

#define NO_BIAS (~0ULL)

#define R_DEBUG_MAP 8 /* where struct r_debug has its first link_map */

/* How DT_GNU_HASH starts. The filter's words, the buckets and the chains follow. */
struct hash_head {
	__u32 bucket_count, first_symbol, filter_words, filter_shift;
};

#define GLIBC_R_DEBUG 0x5475103c	/* the hash of _r_debug */
#define MUSL_R_DEBUG_POINTER 0x4e699bb4 /* and of _dl_debug_addr */

struct locate {
	const struct target *target;
	struct locate_space *space;
};

static __u64 page_of(__u64 address)
{
	return address - address % BASE_PAGE_SIZE;
}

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
	if (segment->p_type == PT_LOAD && segment->p_offset == 0) {
		space->header = segment->p_vaddr;
		/* A loader has no PT_PHDR, and nothing has moved its headers from its first page.
		 */
		if (space->bias == NO_BIAS)
			space->bias = page_of(space->segments) - segment->p_vaddr;
	}
	if (segment->p_type == PT_DYNAMIC)
		space->dynamic = segment->p_vaddr;
	return LOOP_CONTINUE;
}

static long note_dynamic_entry(__u32 index, struct locate *locate)
{
	struct locate_space *space = locate->space;
	struct dynamic_tables *tables = &space->tables;
	Elf64_Dyn *entry = (void *)&space->image;
	__u64 address;

	read_memory(locate->target, entry, sizeof(*entry), space->dynamic + index * sizeof(*entry));
	/* glibc relocates these, and musl doesn't. */
	address = entry->d_un.d_ptr + (entry->d_un.d_ptr < space->bias ? space->bias : 0);

	if (entry->d_tag == DT_DEBUG)
		tables->r_debug = entry->d_un.d_ptr;
	if (entry->d_tag == DT_GNU_HASH)
		tables->hash = address;
	if (entry->d_tag == DT_SYMTAB)
		tables->symbols = address;
	if (entry->d_tag == DT_HASH || entry->d_tag == DT_GNU_HASH || entry->d_tag == DT_SYMTAB)
		tables->first = at_most(address, tables->first);
	return entry->d_tag == DT_NULL ? LOOP_BREAK : LOOP_CONTINUE;
}

static void read_dynamic(struct locate *locate)
{
	locate->space->tables = (struct dynamic_tables){.first = ~0ULL};
	repeat(MAX_DYNAMIC_ENTRIES, note_dynamic_entry, locate);
}

/* A link is a symbol's hash, but for its lowest bit, which ends the chain. */
static long try_symbol(__u32 index, struct locate *locate)
{
	struct symbol_search *search = &locate->space->symbol;
	__u64 number = search->first + index;
	__u32 link = read_word(locate->target, search->chains + number * sizeof(link));

	if ((link | 1) != (search->hash | 1))
		return link & 1 ? LOOP_BREAK : LOOP_CONTINUE;
	search->value = read_word(locate->target, locate->space->tables.symbols +
							  number * sizeof(Elf64_Sym) +
							  offsetof(Elf64_Sym, st_value));
	return LOOP_BREAK;
}

/* The address of the program's symbol whose name has this hash, or 0. */
static __noinline __u64 find_symbol(struct locate *locate, __u32 hash)
{
	struct locate_space *space = locate->space;
	struct hash_head *head = (void *)&space->image;
	__u64 buckets;

	read_memory(locate->target, head, sizeof(*head), space->tables.hash);
	if (!head->bucket_count)
		return 0;
	buckets = space->tables.hash + sizeof(*head) + head->filter_words * sizeof(__u64);
	space->symbol = (struct symbol_search){
		.hash = hash,
		.first = read_word(locate->target,
				   buckets + hash % head->bucket_count * sizeof(hash)),
		.chains = buckets + ((__u64)head->bucket_count - head->first_symbol) * sizeof(hash),
	};
	if (space->symbol.first)
		repeat(MAX_CHAIN_LENGTH, try_symbol, locate);
	return space->symbol.value ? space->bias + space->symbol.value : 0;
}

/* The loader tells a program where its list is. If it is itself the program, it exports that. */
static __noinline void find_r_debug(struct locate *locate)
{
	struct locate_space *space = locate->space;
	__u64 pointer;

	read_dynamic(locate);
	space->r_debug = space->tables.r_debug;
	if (!space->r_debug && space->tables.hash)
		space->r_debug = find_symbol(locate, GLIBC_R_DEBUG);
	if (space->r_debug || !space->tables.hash)
		return;
	pointer = read_word(locate->target, find_symbol(locate, MUSL_R_DEBUG_POINTER));
	if (pointer > space->bias) /* or it has yet to be relocated */
		space->r_debug = pointer;
}

/* Tries the file that the kernel started, and on the way learns where the loader keeps its list. */
static bool try_program(struct locate *locate, struct mm_struct *mm)
{
	struct locate_space *space = locate->space;

	space->segments = space->segment_count = space->header = space->dynamic = 0;
	space->bias = NO_BIAS;
	bpf_core_read(&space->image, sizeof(mm->saved_auxv), &mm->saved_auxv);
	repeat(AUXV_PAIRS, note_auxv_pair, locate);
	repeat(at_most(space->segment_count, MAX_SEGMENTS), note_segment, locate);
	if (space->unsure)
		return false;
	if (space->dynamic) {
		space->dynamic += space->bias;
		if (!space->r_debug)
			find_r_debug(locate);
	}
	return try_image(locate, space->bias + space->header);
}

static bool read_link(const struct locate *locate, struct link_map *link)
{
	struct locate_space *space = locate->space;

	if (out_of_budget(locate->target) ||
	    !read_memory(locate->target, link, sizeof(*link), space->link)) {
		space->unsure = true;
		return false;
	}
	space->link = link->next;
	return true;
}

static long try_library(__u32 index, struct locate *locate)
{
	struct link_map link;

	return !locate->space->link || !read_link(locate, &link) || try_image(locate, link.address)
		       ? LOOP_BREAK
		       : LOOP_CONTINUE;
}

/*
 * The list starts with the program, which has been tried unless the loader started it. Its link
 * has a bias of 0 if its address is fixed. Then its tables lead to its first page.
 */
static __noinline void try_listed(struct locate *locate)
{
	struct locate_space *space = locate->space;
	struct link_map link;

	if (!read_link(locate, &link))
		return;
	if (link.dynamic != space->dynamic) {
		space->bias = link.address;
		space->dynamic = link.dynamic;
		read_dynamic(locate);
		if (try_image(locate, space->bias ?: page_of(space->tables.first)))
			return;
	}
	repeat(MAX_LIBRARIES, try_library, locate);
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
	const struct instance_list *hint;

	if (search_is_settled(search, mm))
		return;
	if (!search_is_current(search, mm)) {
		search->exec_vm = mm->exec_vm;
		search->generation = control.generation;
		search->looks = 0;
	}
	search->looks++;

	space->found = (struct runtime_ref){};
	space->unsure = false;
	space->r_debug = search->r_debug;
	if (!try_program(&locate, mm) && space->r_debug) {
		bool has_list = read_memory(target, &space->link, sizeof(space->link),
					    space->r_debug + R_DEBUG_MAP);

		/* musl lists nothing until it has relocated everything. */
		if (has_list && !space->link)
			search->looks = 0;
		else
			try_listed(&locate);
	}
	search->r_debug = space->r_debug;

	hint = bpf_map_lookup_elem(&hints, &process->who.image);
	if (hint)
		search->listed_under = hint->count > 1 ? process->who.image : 0;

	/* A forked child lacks the pages that only its parent has touched, but has its result. */
	if (space->found.fingerprint && !(space->unsure && process->runtime_ref.fingerprint))
		process->runtime_ref = space->found;
	else if (hint)
		process->runtime_ref = hint->refs[0];
}
