/* A file's tables, open for naming its addresses. For resolve.c and indexer.c. */
#pragma once

#include "native/symbols/debuginfo.h"
#include "native/symbols/readable.h"
#include "native/symbols/resolve.h"

struct resolver {
	Elf *elf, *separate, *shared, *mini;
	struct elf_file *mini_file;
	Elf *described; /* the one of those that has the DWARF, if that is to be read */
	bool has_debug; /* whether or not it can be read */
	symtab symbols;
	struct span plt;
	struct cfi *cfi;

	struct interner seen; /* the addresses of the symbols that have been made readable */
	ARRAY(struct readable_name) readable;
	struct names *names; /* set by the caller */
};

/* The function around an address, as far as the tables without lines know it. */
struct function {
	const char *symbol; /* or NULL */
	bool is_stub;
	uint64_t start;	  /* or NO_FUNCTION */
	struct span same; /* the addresses that have this answer */
};

/* Returns the detail that the files allow. */
enum detail resolver_open(struct resolver *resolver, struct elf_file *file,
			  const struct debug_files *debug, enum detail detail);
void resolver_close(struct resolver *resolver);

struct function resolver_find(struct resolver *resolver, uint64_t address);

/* Adds one address's frames to `names`. `name` is what they share. `locations` may be NULL. */
void resolver_add_frames(struct resolver *resolver, struct name name,
			 const struct function *function, const location_list *locations);
