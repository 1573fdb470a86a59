/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
#include "runtimes/cpython/greenlet/decode.h"

#include <stddef.h>

#define WORD_SIZE sizeof(__u64)
#define BLOCK_SIZE (TLS_BLOCK_WORDS * WORD_SIZE)

#define STATIC_TLS_WORDS 128
#define MAX_TLS_MODULES 256
#define MODULE_TLS_WORDS 2 /* greenlet's: the pointer to its state, and the guard of that */

#define LIBRARY_SIZE (16ULL << 20) /* at most */
#define MAX_PIMPL_WORDS 48
#define MAIN_STACK_STOP (~0ULL)

struct probe {
	const struct target *target;
	const struct cpython_layout *layout;
	struct greenlet_search *search;
};

/* The type is the last word of every object's head. */
static __u64 word_after_head(const struct target *target, const struct cpython_layout *layout,
			     __u64 object, __u64 index)
{
	return read_word(target, object + layout->object_type + (1 + index) * WORD_SIZE);
}

/* As greenlet.h has it: after the weak references and the dictionary. */
__u64 greenlet_pimpl(const struct target *target, const struct cpython_layout *layout,
		     __u64 greenlet)
{
	return word_after_head(target, layout, greenlet, 2);
}

/* From 3.11 a frame object points to the frame itself, right after its caller. */
__u64 greenlet_leaf(const struct target *target, const struct cpython_layout *layout,
		    __u64 top_frame)
{
	return layout->frame_lasti_unit ? top_frame : word_after_head(target, layout, top_frame, 1);
}

static bool may_be_pointer(__u64 word)
{
	return word >= BASE_PAGE_SIZE && word % WORD_SIZE == 0 && word >> 56 == 0;
}

/*
 * A main greenlet's stack has no end, and its pimpl ends with its object and its thread's state.
 * Another's has there its object, unless that comes first, then main, a callable and its parent.
 */
static bool learn_layout(const struct target *target, __u64 pimpl, struct greenlet_thread *thread)
{
	struct greenlet_layout *layout = &thread->layout;
	__u64 at, word = 0;

	layout->stack = 0;
	for (at = WORD_SIZE; at < MAX_PIMPL_WORDS * WORD_SIZE && word != thread->state;
	     at += WORD_SIZE) {
		word = read_word(target, pimpl + at);
		if (word == MAIN_STACK_STOP && !layout->stack)
			layout->stack = at - offsetof(struct greenlet_stack, stop);
	}
	at -= 2 * WORD_SIZE;
	if (word != thread->state || !layout->stack ||
	    read_word(target, pimpl + at) != thread->main)
		return false;
	layout->object = read_word(target, pimpl + WORD_SIZE) == thread->main ? WORD_SIZE : at;
	layout->main = layout->object == at ? at + WORD_SIZE : at;
	layout->parent = layout->main + 2 * WORD_SIZE;
	return true;
}

/* The type of the one, and the virtual table of the other. */
static bool are_of_one_library(const struct probe *probe, __u64 object, __u64 pimpl)
{
	__u64 type = read_word(probe->target, object + probe->layout->object_type);

	return type && type - read_word(probe->target, pimpl) + LIBRARY_SIZE < 2 * LIBRARY_SIZE;
}

static long try_state(const struct probe *probe, __u64 state)
{
	struct greenlet_thread *found = &probe->search->found;
	__u64 pimpl;

	if (out_of_budget(probe->target))
		return LOOP_BREAK;
	if (!may_be_pointer(state))
		return LOOP_CONTINUE;
	found->main = read_word(probe->target, state);
	if (!may_be_pointer(found->main))
		return LOOP_CONTINUE;
	pimpl = greenlet_pimpl(probe->target, probe->layout, found->main);
	if (!may_be_pointer(pimpl) || !are_of_one_library(probe, found->main, pimpl))
		return LOOP_CONTINUE;
	found->state = state;
	if (learn_layout(probe->target, pimpl, found))
		return LOOP_BREAK;
	found->state = 0;
	return LOOP_CONTINUE;
}

static long try_module(__u32 index, struct probe *probe)
{
	const struct greenlet_search *search = probe->search;
	__u64 block = read_word(probe->target,
				search->slots + index / MODULE_TLS_WORDS * search->slot_size);
	__u64 variable = block + index % MODULE_TLS_WORDS * WORD_SIZE;

	return try_state(probe, may_be_pointer(block) ? read_word(probe->target, variable) : 0);
}

static long try_static(__u32 index, struct probe *probe)
{
	struct greenlet_search *search = probe->search;
	__u64 start = (search->pointer + STATIC_TLS_START) & -BLOCK_SIZE;

	if (index % TLS_BLOCK_WORDS == 0)
		read_memory(probe->target, search->block, BLOCK_SIZE, start + index * WORD_SIZE);
	return try_state(probe,
			 search->block[at_most(index % TLS_BLOCK_WORDS, TLS_BLOCK_WORDS - 1)]);
}

/*
 * glibc's slots are of two words, and their number is in the one before the first. musl's are of
 * one, and the first has their number. Returns that.
 */
static __u64 open_dtv(const struct target *target, struct greenlet_search *search, __s64 offset)
{
	__u64 dtv = read_word(target, search->pointer + offset);
	bool is_musl;

	if (!may_be_pointer(dtv))
		return 0;
	is_musl = read_word(target, dtv + WORD_SIZE);
	search->slot_size = is_musl ? WORD_SIZE : 2 * WORD_SIZE;
	search->slots = dtv + search->slot_size;
	return read_word(target, is_musl ? dtv : dtv - search->slot_size);
}

static __always_inline void try_dtv(struct probe *probe, __s64 offset)
{
	__u64 modules = at_most(open_dtv(probe->target, probe->search, offset), MAX_TLS_MODULES);

	repeat(modules * MODULE_TLS_WORDS, try_module, probe);
}

/* A library that uses TLS descriptors may be given static space, and then no slot in the vector. */
void greenlet_find_thread(const struct target *target, const struct cpython_layout *layout,
			  __u64 thread_pointer, struct greenlet_search *search)
{
	struct probe probe = {target, layout, search};

	search->pointer = thread_pointer;
	search->found.state = 0;
	try_dtv(&probe, DTV_POINTER_GLIBC);
#if DTV_POINTER_MUSL != DTV_POINTER_GLIBC /* where musl may have a variable in glibc's place */
	if (!search->found.state)
		try_dtv(&probe, DTV_POINTER_MUSL);
#endif
	if (!search->found.state)
		repeat(STATIC_TLS_WORDS, try_static, &probe);
	if (!search->found.state)
		search->found = (struct greenlet_thread){};
}

__u64 greenlet_suspended_at(const struct target *target, const struct cpython_layout *layout,
			    const struct greenlet_layout *offsets, __u64 greenlet)
{
	__u64 stack = greenlet_pimpl(target, layout, greenlet) + offsets->stack;
	__u64 top_frame = read_word(target, stack + offsetof(struct greenlet_stack, top_frame));

	return top_frame ? greenlet_leaf(target, layout, top_frame) : 0;
}

static bool is_spawner(const struct target *target, const struct cpython_layout *layout,
		       __u64 frame)
{
	static const union {
		char text[2 * WORD_SIZE];
		__u64 word[2];
	} wanted = {GREENLET_SPAWNER};
	__u64 code = read_word(target, frame + layout->frame_code) & ~REFERENCE_TAGS;
	__u64 name[2] = {};

	read_memory(target, name, sizeof(GREENLET_SPAWNER),
		    read_word(target, code + layout->code_name) + layout->str_ascii_data);
	return name[0] == wanted.word[0] && name[1] == wanted.word[1];
}

static bool has_variable(const struct target *target, __u16 locals, __u64 frame, __u64 object)
{
	for (__u64 i = 0; i < SPAWNER_VARIABLES; i++)
		if ((read_word(target, frame + locals + i * WORD_SIZE) & ~REFERENCE_TAGS) == object)
			return true;
	return false;
}

__u64 greenlet_caller(const struct target *target, const struct cpython_layout *layout,
		      __u16 locals, const struct greenlet_layout *offsets, __u64 greenlet)
{
	__u64 parent =
		read_word(target, greenlet_pimpl(target, layout, greenlet) + offsets->parent);
	__u64 frame = greenlet_suspended_at(target, layout, offsets, parent);

	return frame && is_spawner(target, layout, frame) &&
			       has_variable(target, locals, frame, greenlet)
		       ? frame
		       : 0;
}
