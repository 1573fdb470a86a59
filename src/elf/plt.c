#include "elf/plt.h"

#include <sys/param.h>

#include "arch/arch.h"
#include "base/units.h"
#include "elf/section.h"

#define MAX_TABLE_SIZE MIB(256)

static const char *target_of(Elf *elf, const symtab *symbols, const Elf64_Rela *relocation)
{
	struct elf_symbols imports = elf_symbols_of(elf, SHT_DYNSYM, MAX_TABLE_SIZE);
	const char *name = NULL;
	Elf64_Sym entry;

	/* A function of this file that is chosen at run time has the name of its chooser. */
	if (ELF64_R_TYPE(relocation->r_info) == RELOCATION_IRELATIVE) {
		const struct symbol *chooser = symtab_at(symbols, relocation->r_addend);

		return chooser ? chooser->name : NULL;
	}
	if (cursor_take(&imports.entries, ELF64_R_SYM(relocation->r_info) * sizeof(entry)))
		name = elf_symbols_next(&imports, &entry);
	return name && name[0] ? name : NULL;
}

static const char *name_of_slot(Elf *elf, const symtab *symbols, uint64_t slot)
{
	static const char *const sections[] = {".rela.plt", ".rela.dyn"};
	Elf64_Rela relocation;
	GElf_Shdr header;

	for (size_t i = 0; slot && i < ARRAY_SIZE(sections); i++) {
		struct cursor relocations = elf_section_bytes(
			elf_section_find(elf, sections[i], &header), MAX_TABLE_SIZE);

		while (cursor_read(&relocations, &relocation, sizeof(relocation)))
			if (relocation.r_offset == slot)
				return target_of(elf, symbols, &relocation);
	}
	return NULL;
}

struct span plt_extent(Elf *elf)
{
	struct span extent = {.start = UINT64_MAX};
	GElf_Shdr header;

	for (const char *const *each = plt_sections; *each; each++) {
		if (elf_section_find(elf, *each, &header)) {
			extent.start = MIN(extent.start, header.sh_addr);
			extent.end = MAX(extent.end, header.sh_addr + header.sh_size);
		}
	}
	return extent;
}

bool plt_find(Elf *elf, const symtab *symbols, uint64_t address, struct span *stub,
	      const char **name)
{
	GElf_Shdr header;

	for (const char *const *each = plt_sections; *each; each++) {
		Elf_Scn *section = elf_section_find(elf, *each, &header);
		struct cursor code = elf_section_bytes(section, MAX_TABLE_SIZE);

		if (!section || address - header.sh_addr >= code.left)
			continue;

		*stub = plt_stub_at(&header, code, address);
		*name = cursor_take(&code, stub->start - header.sh_addr)
				? name_of_slot(elf, symbols, plt_stub_slot(code, stub->start))
				: NULL;
		return true;
	}
	return false;
}
