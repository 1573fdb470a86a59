/* The functions in one or more symbol tables, by address. */
#pragma once

#include <libelf.h>

#include "base/addresses.h"
#include "base/cursor.h"

/* The entries of a file's table that have yet to be read. */
struct elf_symbols {
	struct cursor entries, strings;
	bool is_32_bit;
};

/* SHT_SYMTAB or SHT_DYNSYM. Empty if there is none, or if a section of it exceeds the limit. */
struct elf_symbols elf_symbols_of(Elf *elf, unsigned type, size_t limit);

/* Reads an entry and returns its name, which may be empty. NULL past the last. */
const char *elf_symbols_next(struct elf_symbols *symbols, Elf64_Sym *entry);

struct symbol {
	uint64_t start;
	const char *name;
	uint32_t size; /* 0 where assembly code doesn't say */
	bool is_local;
};

/* A zeroed one is empty; array_free() ends it. */
typedef ARRAY(struct symbol) symtab;

/*
 * Adds those of .symtab and .dynsym. Their names last as long as `elf`. In a relocatable object,
 * they lie at the addresses that its sections have been given.
 */
void symtab_add(symtab *table, Elf *elf);

/* Must come between adding and finding. */
void symtab_sort(symtab *table);

/* The innermost symbol that covers the address, or NULL. The answer holds for all of `same`. */
const struct symbol *symtab_find(const symtab *table, uint64_t address, struct span *same);

/* A symbol that starts exactly here, whatever its size, or NULL. */
const struct symbol *symtab_at(const symtab *table, uint64_t address);

/* Of two names for the same code, whether `a` is more likely the one that its callers wrote. */
bool symbol_is_better(const struct symbol *a, const struct symbol *b);
