/* An ELF object in which a JIT describes code that it has compiled and loaded. */
#pragma once

#include "elf/file.h"
#include "elf/symtab.h"

/* Shared by a process and its forks, within one thread. */
struct jit_object {
	unsigned references;
	uint64_t address, size, hash; /* of the image in the process */

	/* Its addresses are the process's. NULL, and no code, if it is of no use. */
	struct elf_file *file;
	ARRAY(struct span) code;

	/* For the caller, who may keep something here that is to end with the object. */
	void *owner;
	void (*release)(void *owner);
};

/* Copies an image out of the process. Fails only if that memory can't be read. */
int jit_object_read(const struct process_memory *memory, uint64_t address, uint64_t size,
		    struct jit_object **ret);

struct jit_object *jit_object_ref(struct jit_object *object);
void jit_object_unref(struct jit_object *object);

/* Whether the process is seen to have put another image in its place. */
bool jit_object_replaced(const struct jit_object *object, const struct process_memory *memory);
