#include "unwind/contents.h"

#include "base/units.h"
#include "elf/section.h"

#define MAX_SECTION_SIZE MIB(64)

uint8_t *section_copy(Elf *elf, const char *name, uint64_t *address, size_t *size)
{
	GElf_Shdr header;
	Elf_Scn *section = elf_section_find(elf, name, &header);
	GElf_Chdr compression;
	Elf_Data *data;

	/* libelf reads, and inflates, as much as the headers claim. */
	if (!section || header.sh_size > MAX_SECTION_SIZE)
		return NULL;
	if (header.sh_flags & SHF_COMPRESSED &&
	    (!gelf_getchdr(section, &compression) || compression.ch_size > MAX_SECTION_SIZE ||
	     elf_compress(section, 0, 0) < 0))
		return NULL;

	data = elf_getdata(section, NULL);
	if (!data || !data->d_buf)
		return NULL;
	*address = header.sh_addr;
	*size = data->d_size;
	return xmemdup(data->d_buf, data->d_size);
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
