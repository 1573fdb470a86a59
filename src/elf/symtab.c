#include "elf/symtab.h"

#include <string.h>
#include <sys/param.h>

#include "base/units.h"
#include "elf/section.h"

#define MAX_TABLE_SIZE MIB(512)
#define MAX_LOOK_BACK 256 /* aliases and inner symbols between an address and its function */

static bool is_code(Elf *elf, const Elf64_Sym *symbol, GElf_Shdr *section)
{
	unsigned type = ELF64_ST_TYPE(symbol->st_info);

	/* Assembly code often has no type. Without a size as well, it is a mere label. */
	return (type == STT_FUNC || type == STT_GNU_IFUNC ||
		(type == STT_NOTYPE && symbol->st_size)) &&
	       symbol->st_size <= UINT32_MAX && symbol->st_shndx != SHN_UNDEF &&
	       gelf_getshdr(elf_getscn(elf, symbol->st_shndx), section) &&
	       section->sh_flags & SHF_EXECINSTR;
}

static void add_table(symtab *table, Elf *elf, Elf_Scn *section, size_t strings_index)
{
	struct cursor strings = elf_section_bytes(elf_getscn(elf, strings_index), MAX_TABLE_SIZE);
	struct cursor entries = elf_section_bytes(section, MAX_TABLE_SIZE);
	GElf_Ehdr header;
	GElf_Shdr home;
	Elf64_Sym entry;

	/* With a NUL at its end, a string starts at every offset. */
	if (!strings.left || strings.next[strings.left - 1] || !gelf_getehdr(elf, &header))
		return;

	while (cursor_read(&entries, &entry, sizeof(entry))) {
		struct symbol symbol = {
			.start = entry.st_value,
			.size = (uint32_t)entry.st_size,
			.is_local = ELF64_ST_BIND(entry.st_info) == STB_LOCAL,
		};

		if (entry.st_name >= strings.left || !is_code(elf, &entry, &home))
			continue;
		symbol.name = (const char *)strings.next + entry.st_name;
		if (header.e_type == ET_REL)
			symbol.start += home.sh_addr;
		if (symbol.name[0] && symbol.start + symbol.size >= symbol.start)
			array_push(table, symbol);
	}
}

void symtab_add(symtab *table, Elf *elf)
{
	static const unsigned types[] = {SHT_SYMTAB, SHT_DYNSYM};
	GElf_Shdr header;

	for (size_t i = 0; i < ARRAY_SIZE(types); i++) {
		for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
			if (gelf_getshdr(section, &header) && header.sh_type == types[i]) {
				add_table(table, elf, section, header.sh_link);
				break;
			}
		}
	}
}

static int compare_starts(const void *a, const void *b)
{
	return COMPARE(((const struct symbol *)a)->start, ((const struct symbol *)b)->start);
}

void symtab_sort(symtab *table)
{
	array_sort(table, compare_starts);
}

bool symbol_is_better(const struct symbol *a, const struct symbol *b)
{
	int order = COMPARE(a->is_local, b->is_local)
			    ?: COMPARE(strspn(a->name, "_"), strspn(b->name, "_"));

	if (!order)
		order = COMPARE(strcspn(a->name, "@"), strcspn(b->name, "@"));
	return (order ?: strcmp(a->name, b->name)) < 0;
}

/* How many symbols start at or before the address. */
static size_t count_up_to(const symtab *table, uint64_t address)
{
	size_t low = 0, high = table->count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (table->items[middle].start <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

const struct symbol *symtab_find(const symtab *table, uint64_t address, struct span *same)
{
	size_t count = count_up_to(table, address);
	const struct symbol *best = NULL;

	same->start = count ? table->items[count - 1].start : 0;
	same->end = count < table->count ? table->items[count].start : UINT64_MAX;

	for (size_t i = count; i-- && count - i <= MAX_LOOK_BACK;) {
		const struct symbol *symbol = &table->items[i];
		uint64_t end = symbol->start + symbol->size;

		if (best && symbol->start != best->start)
			break;
		if (end <= address) {
			same->start = MAX(same->start, end);
			continue;
		}
		same->end = MIN(same->end, end);
		if (!best || symbol_is_better(symbol, best))
			best = symbol;
	}
	return best;
}

const struct symbol *symtab_at(const symtab *table, uint64_t address)
{
	const struct symbol *best = NULL;

	for (size_t i = count_up_to(table, address); i-- && table->items[i].start == address;)
		if (!best || symbol_is_better(&table->items[i], best))
			best = &table->items[i];
	return best;
}
