#include "elf/gnu_hash.h"

#include <string.h>

#define MAX_DYNAMIC_ENTRIES 256
#define MAX_CHAIN_LENGTH 256
#define MAX_NAME_SIZE 64

#define READ(file, address, value) (elf_file_read(file, address, &(value), sizeof(value)) == 0)

struct tables {
	uint64_t hash, symbols, strings;
};

/* How DT_GNU_HASH starts. The filter's words, the buckets and the chains follow. */
struct hash_head {
	uint32_t bucket_count, first_symbol, filter_words, filter_shift;
};

static struct tables find_tables(const struct elf_file *file, uint64_t bias)
{
	uint64_t at = elf_file_info(file)->dynamic;
	struct tables tables = {};
	Elf64_Dyn entry;

	for (int i = 0; i < MAX_DYNAMIC_ENTRIES && READ(file, at, entry) && entry.d_tag != DT_NULL;
	     i++, at += sizeof(entry)) {
		/* glibc relocates these, and musl doesn't. */
		uint64_t address = entry.d_un.d_ptr - (entry.d_un.d_ptr >= bias ? bias : 0);

		if (entry.d_tag == DT_GNU_HASH)
			tables.hash = address;
		else if (entry.d_tag == DT_SYMTAB)
			tables.symbols = address;
		else if (entry.d_tag == DT_STRTAB)
			tables.strings = address;
	}
	return tables;
}

static void try_symbol(const struct elf_file *file, const struct tables *tables, uint32_t index,
		       struct elf_lookup *lookup)
{
	size_t size = strlen(lookup->name) + 1;
	char name[MAX_NAME_SIZE];
	Elf64_Sym symbol;

	if (READ(file, tables->symbols + index * sizeof(symbol), symbol) &&
	    symbol.st_shndx != SHN_UNDEF && size <= sizeof(name) &&
	    elf_file_read(file, tables->strings + symbol.st_name, name, size) == 0 &&
	    memcmp(name, lookup->name, size) == 0) {
		lookup->address = symbol.st_value;
		lookup->size = symbol.st_size;
	}
}

static void look_up(const struct elf_file *file, const struct tables *tables,
		    const struct hash_head *head, struct elf_lookup *lookup)
{
	uint64_t buckets = tables->hash + sizeof(*head) + head->filter_words * sizeof(uint64_t);
	uint64_t chains = buckets + head->bucket_count * sizeof(uint32_t);
	uint32_t hash = (uint32_t)elf_gnu_hash(lookup->name), index, link = 0;

	if (!READ(file, buckets + hash % head->bucket_count * sizeof(index), index) ||
	    index < head->first_symbol)
		return;

	/* A link is a symbol's hash, but for its lowest bit, which ends the chain. */
	for (int i = 0; i < MAX_CHAIN_LENGTH && !(link & 1); i++, index++) {
		if (!READ(file, chains + (index - head->first_symbol) * sizeof(link), link))
			return;
		if ((link | 1) == (hash | 1))
			try_symbol(file, tables, index, lookup);
	}
}

void gnu_hash_lookup(const struct elf_file *file, uint64_t bias, struct elf_lookup *lookups,
		     size_t count)
{
	struct tables tables = find_tables(file, bias);
	struct hash_head head;

	if (!tables.hash || !READ(file, tables.hash, head) || !head.bucket_count)
		return;
	for (size_t i = 0; i < count; i++)
		look_up(file, &tables, &head, &lookups[i]);
}
