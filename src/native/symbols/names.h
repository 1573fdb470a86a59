/* What the addresses of one file, or of the kernel, are called. */
#pragma once

#include "base/addresses.h"
#include "base/interner.h"
#include "base/message.h"
#include "elf/symtab.h"

/* As a `function`, before it reaches a table: none is known, so an address stands for itself. */
#define NO_FUNCTION UINT64_MAX

/* One of the frames that a range of addresses stands for. */
struct name {
	struct span span;
	uint64_t function; /* where it starts, if it has no text */
	const char *text;  /* these two are never NULL, but may be empty */
	const char *file;
	uint32_t line, start_line;
	uint32_t depth; /* 0, then 1 for a function inlined there, and so on */
	uint32_t stage; /* as in struct readable_name */
};

/* A zeroed one is empty. */
struct names {
	ARRAY(struct name) entries;
	struct interner strings;
};

void names_clear(struct names *names);

/* Empties a table that has outgrown so many bytes. */
void names_trim(struct names *names, size_t limit);

/* Copies the name and its strings. */
void names_add(struct names *names, const struct name *name);

/* Must come between adding and finding. */
void names_sort(struct names *names);

/* How many frames the address stands for, 0 if that isn't known; `first` is the outermost. */
size_t names_find(const struct names *names, uint64_t address, const struct name **first);

/* Whether the first frame is only the way into the second, which has the same name. */
bool name_wraps(const struct name *caller, const struct name *callee);

/* For passing a table from one process to another. Reading adds to what is there. */
void names_write(const struct names *names, struct message *out);
void names_read(struct names *names, struct cursor bytes);
