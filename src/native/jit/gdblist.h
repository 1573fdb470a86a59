/* The list of objects that a JIT keeps for debuggers. LLVM, and so Numba, does that unasked. */
#pragma once

#include "native/jit/object.h"

struct jit_list;

/*
 * The address of the descriptor of a list with entries, in the data of a file that the process has
 * loaded with this bias, or 0. It goes by shape: __jit_debug_descriptor is at best a local symbol,
 * among a hundred thousand. For a helper.
 */
uint64_t jit_list_search(const struct process_memory *memory, const struct elf_file *file,
			 uint64_t bias);

/* The list whose descriptor is at this address. Nothing is read yet. */
struct jit_list *jit_list_new(uint64_t descriptor);

/* For a forked child. The objects are shared. */
struct jit_list *jit_list_copy(const struct jit_list *list);

void jit_list_free(struct jit_list *list);
DEFINE_CLEANUP(struct jit_list *, jit_list_free);

/*
 * Catches up with the process, at the cost of one small read if nothing has changed. On an error,
 * the objects known so far stay: -EAGAIN after copying 4 MiB, -EBADMSG for a list that loops or is
 * being changed, -E2BIG past 16,384 entries, or that of a failed read.
 */
int jit_list_refresh(struct jit_list *list, const struct process_memory *memory);

/* The object that has code at this address, or NULL. It lasts until the next refresh. */
struct jit_object *jit_list_find(struct jit_list *list, const struct process_memory *memory,
				 uint64_t address);
