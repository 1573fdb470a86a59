/*
 * The data of a program that RPython has translated. It needs no symbols: for the sake of heap
 * dumps it lists its types and their fields, and the objects that it starts with are in the file.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/cursor.h"

struct rpython {
	struct cursor data; /* the .data section */
	uint64_t address;

	char *listing;	/* a line for each type */
	uint64_t table; /* the collector's; a type's id is an offset into it */
};

struct rpython_type {
	uint32_t id;
	uint64_t size;	    /* as the collector has it */
	const char *fields; /* its line from the brace on */
};

/* Finds the listing and the table in `data`. */
bool rpython_read_types(struct rpython *program);
void rpython_clear(struct rpython *program);

/* 0 outside the data. */
uint64_t rpython_word(const struct rpython *program, uint64_t address);

/* By its full name, such as "pypy.interpreter.pycode.PyCode". */
bool rpython_find_type(const struct rpython *program, const char *name, struct rpython_type *ret);

/*
 * The offset of a field in a class whose own fields begin at `start`, or 0. It is right if those
 * before it are words, which RPython puts first. With a NULL `field`, where the last one ends.
 */
uint16_t rpython_field(const struct rpython_type *type, uint16_t start, const char *field);

bool rpython_is_a(const struct rpython *program, uint64_t object, uint32_t type);

/* The next object of this type after the address `after`, or 0. */
uint64_t rpython_next_object(const struct rpython *program, uint32_t type, uint64_t after);

/* The head of the ring of threads, or 0. */
uint64_t rpython_find_threads(const struct rpython *program);
