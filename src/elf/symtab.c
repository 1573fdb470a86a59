#include "elf/symtab.h"

#include <string.h>
#include <sys/param.h>

#include "base/units.h"
#include "elf/section.h"

#define MAX_TABLE_SIZE MIB(512)
#define MAX_LOOK_BACK 256 /* aliases and inner symbols between an address and its function */

struct elf_symbols elf_symbols_of(Elf *elf, unsigned type, size_t limit)
{
	Elf_Scn *section = NULL;
	struct cursor strings;
	GElf_Shdr header;

	do
		section = elf_nextscn(elf, section);
	while (section && !(gelf_getshdr(section, &header) && header.sh_type == type));
	strings = elf_section_bytes(section ? elf_getscn(elf, header.sh_link) : NULL, limit);

	/* With a NUL at its end, a string starts at every offset. */
	if (!strings.left || strings.next[strings.left - 1])
		return (struct elf_symbols){};
	return (struct elf_symbols){elf_section_bytes(section, limit), strings,
				    gelf_getclass(elf) == ELFCLASS32};
}

static bool read_entry(struct elf_symbols *symbols, Elf64_Sym *entry)
{
	Elf32_Sym narrow;

	if (!symbols->is_32_bit)
		return cursor_read(&symbols->entries, entry, sizeof(*entry));
	if (!cursor_read(&symbols->entries, &narrow, sizeof(narrow)))
		return false;
	*entry = (Elf64_Sym){narrow.st_name,  narrow.st_info,  narrow.st_other,
			     narrow.st_shndx, narrow.st_value, narrow.st_size};
	return true;
}

const char *elf_symbols_next(struct elf_symbols *symbols, Elf64_Sym *entry)
{
	const struct cursor *strings = &symbols->strings;

	if (!read_entry(symbols, entry))
		return NULL;
	return entry->st_name < strings->left ? (const char *)strings->next + entry->st_name : "";
}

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

static void add_table(symtab *table, Elf *elf, unsigned type)
{
	struct elf_symbols symbols = elf_symbols_of(elf, type, MAX_TABLE_SIZE);
	const Elf64_Ehdr *header = elf64_getehdr(elf);
	GElf_Shdr home;
	Elf64_Sym entry;

	for (const char *name; header && (name = elf_symbols_next(&symbols, &entry));) {
		uint64_t start;

		if (!name[0] || !is_code(elf, &entry, &home))
			continue;
		start = entry.st_value + (header->e_type == ET_REL ? home.sh_addr : 0);
		if (start + entry.st_size >= start)
			array_push(table,
				   (struct symbol){start, name, (uint32_t)entry.st_size,
						   ELF64_ST_BIND(entry.st_info) == STB_LOCAL});
	}
}

void symtab_add(symtab *table, Elf *elf)
{
	add_table(table, elf, SHT_SYMTAB);
	add_table(table, elf, SHT_DYNSYM);
}

void symtab_sort(symtab *table)
{
	array_sort(table, address_compare);
}

bool symbol_is_better(const struct symbol *a, const struct symbol *b)
{
	int order = COMPARE(a->is_local, b->is_local)
			    ?: COMPARE(strspn(a->name, "_"), strspn(b->name, "_"));

	if (!order)
		order = COMPARE(strcspn(a->name, "@"), strcspn(b->name, "@"));
	return (order ?: strcmp(a->name, b->name)) < 0;
}

const struct symbol *symtab_find(const symtab *table, uint64_t address, struct span *same)
{
	size_t count = array_count_up_to(table, address);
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

	for (size_t i = array_count_up_to(table, address); i-- && table->items[i].start == address;)
		if (!best || symbol_is_better(&table->items[i], best))
			best = &table->items[i];
	return best;
}
