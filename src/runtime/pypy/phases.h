/*
 * Recognising the collector, the tracer and the interpreter among the functions of a stripped PyPy,
 * by the constants that they refer to. Finding those functions at once would take a pass over all
 * of its code, so each is looked at when it is first seen on a stack.
 */
#pragma once

#include "profile/phase.h"
#include "runtime/interpreter.h"
#include "runtime/pypy/rpython.h"

#define MAX_LANDMARKS 64
#define MAX_KNOWN_FUNCTIONS 4096

struct pypy_phases {
	/* Constants that only the functions of one phase refer to. */
	struct landmark {
		uint32_t address;
		enum phase phase;
	} landmarks[MAX_LANDMARKS];
	size_t landmark_count;

	struct {
		struct known_function {
			uint64_t start;
			uint32_t size;
			enum phase phase;
		} items[MAX_KNOWN_FUNCTIONS];
		size_t count;
	} functions; /* sorted */
};

/* In a helper, once the GIL is known. Notes in the interpreter if it fails. */
void pypy_examine_phases(const struct elf_file *file, Elf *elf, const struct rpython *program,
			 struct interpreter *interpreter);

enum phase pypy_phase_at(struct interpreter *interpreter, uint64_t address);

/* Each architecture supplies the rest. Both append to the list; the code is loaded at `address`. */

/* What the code may take the address of. Some are chance: bytes that only look like that. */
void pypy_addresses_taken(struct cursor code, uint64_t address, address_list *taken);

/* The global words that the code halves by a shift, in the same way. */
void pypy_halved_globals(struct cursor code, uint64_t address, address_list *globals);
