#include "elf/section.h"

#include <errno.h>
#include <string.h>

#include "base/helper.h"
#include "base/units.h"

#define MAX_NAMES_SIZE MIB(4)

struct cursor elf_section_bytes(Elf_Scn *section, size_t limit)
{
	Elf_Data *data = NULL;
	GElf_Shdr header;

	if (gelf_getshdr(section, &header) && header.sh_size <= limit &&
	    !(header.sh_flags & SHF_COMPRESSED))
		data = elf_rawdata(section, NULL);
	return data && data->d_buf ? cursor_of(data->d_buf, data->d_size) : cursor_of(NULL, 0);
}

Elf_Scn *elf_section_find(Elf *elf, const char *name, GElf_Shdr *header)
{
	size_t size = strlen(name) + 1, index;
	struct cursor names;

	if (elf_getshdrstrndx(elf, &index) < 0)
		return NULL;
	names = elf_section_bytes(elf_getscn(elf, index), MAX_NAMES_SIZE);

	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		struct cursor at = names;

		if (gelf_getshdr(section, header) && header->sh_type != SHT_NOBITS &&
		    cursor_take(&at, header->sh_name) && at.left >= size &&
		    memcmp(at.next, name, size) == 0)
			return section;
	}
	return NULL;
}

struct cursor elf_section_read(Elf *elf, const char *name, size_t limit)
{
	GElf_Shdr header;

	return elf_section_bytes(elf_section_find(elf, name, &header), limit);
}

static int section_job(struct cursor request, struct message *reply)
{
	cleanup(elf_file_unrefp) struct elf_file *file = elf_file_take(&request);
	cleanup(elf_endp) Elf *elf = elf_file_begin(file);
	GElf_Shdr header;

	if (!elf_section_find(elf, message_take_string(&request), &header))
		return -ENOENT;
	message_add(reply, header);
	return 0;
}

bool elf_file_section(const struct elf_file *file, const char *name, GElf_Shdr *header)
{
	autoarray struct message request = {};

	elf_file_lend(file, &request);
	message_add_string(&request, name);
	return helper_call_into(section_job, message_cursor(&request), header, sizeof(*header)) ==
	       0;
}
