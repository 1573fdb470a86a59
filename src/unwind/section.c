#include "unwind/section.h"

#include <string.h>

#include "unwind/x86.h"

/* libelf reads, or inflates, as much as a header claims. */
static bool is_small_and_plain(Elf_Scn *section)
{
	GElf_Shdr header;

	return gelf_getshdr(section, &header) && header.sh_size <= MAX_SECTION_SIZE &&
	       !(header.sh_flags & SHF_COMPRESSED);
}

Elf_Scn *section_find(Elf *elf, const char *name, GElf_Shdr *header)
{
	size_t names;

	if (elf_getshdrstrndx(elf, &names) < 0 || !is_small_and_plain(elf_getscn(elf, names)))
		return NULL;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		const char *found = gelf_getshdr(section, header) && header->sh_type != SHT_NOBITS
					    ? elf_strptr(elf, names, header->sh_name)
					    : NULL;

		if (found && strcmp(found, name) == 0)
			return section;
	}
	return NULL;
}

static Elf_Data *contents(Elf_Scn *section)
{
	Elf_Data *data = is_small_and_plain(section) ? elf_getdata(section, NULL) : NULL;

	return data && data->d_buf ? data : NULL;
}

/* A JIT hands over its object as compiled, with only the sections' addresses filled in. */
static void relocate(Elf *elf, const char *name, uint8_t *bytes, size_t size, uint64_t address)
{
	autofree char *table_name = xasprintf(".rela%s", name);
	GElf_Shdr header;
	Elf_Data *table = contents(section_find(elf, table_name, &header));
	Elf_Data *symbols = table ? contents(elf_getscn(elf, header.sh_link)) : NULL;
	GElf_Rela entry;
	GElf_Sym symbol;

	for (int i = 0; symbols && gelf_getrela(table, i, &entry); i++) {
		bool relative;
		size_t width = x86_relocation_size(GELF_R_TYPE(entry.r_info), &relative);
		uint64_t value;

		if (entry.r_offset > size || width > size - entry.r_offset ||
		    !gelf_getsym(symbols, (int)GELF_R_SYM(entry.r_info), &symbol) ||
		    !gelf_getshdr(elf_getscn(elf, symbol.st_shndx), &header))
			continue;
		value = header.sh_addr + symbol.st_value + entry.r_addend;
		value -= relative ? address + entry.r_offset : 0;
		memcpy(bytes + entry.r_offset, &value, width);
	}
}

uint8_t *section_copy(Elf *elf, const char *name, uint64_t *address, size_t *size)
{
	GElf_Shdr header;
	Elf_Scn *section = section_find(elf, name, &header);
	GElf_Chdr compression;
	Elf_Data *data;
	uint8_t *copy;

	if (!section || header.sh_size > MAX_SECTION_SIZE)
		return NULL;
	if (header.sh_flags & SHF_COMPRESSED &&
	    (!gelf_getchdr(section, &compression) || compression.ch_size > MAX_SECTION_SIZE ||
	     elf_compress(section, 0, 0) < 0))
		return NULL;
	data = contents(section);
	if (!data)
		return NULL;

	copy = xmemdup(data->d_buf, data->d_size);
	relocate(elf, name, copy, data->d_size, header.sh_addr);
	*address = header.sh_addr;
	*size = data->d_size;
	return copy;
}

size_t read_some(const struct elf_file *file, uint64_t address, void *out, size_t size)
{
	size_t done = 0;

	for (size_t step = size; step && done < size;) {
		if (step <= size - done &&
		    elf_file_read(file, address + done, (uint8_t *)out + done, step) == 0)
			done += step;
		else
			step /= 2;
	}
	return done;
}
