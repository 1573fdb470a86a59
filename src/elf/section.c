#include "elf/section.h"

#include <errno.h>
#include <string.h>

#include "base/helper.h"
#include "base/units.h"

#define MAX_NAMES_SIZE MIB(4)
#define MAX_COPY_SIZE MIB(64)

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

static int add_contents(struct message *reply, Elf_Scn *section, const GElf_Shdr *header)
{
	GElf_Chdr compression;
	Elf_Data *data;

	/* libelf reads, and inflates, as much as the headers claim. */
	if (header->sh_size > MAX_COPY_SIZE)
		return -EFBIG;
	if (header->sh_flags & SHF_COMPRESSED &&
	    (!gelf_getchdr(section, &compression) || compression.ch_size > MAX_COPY_SIZE ||
	     elf_compress(section, 0, 0) < 0))
		return -EBADMSG;

	data = elf_getdata(section, NULL);
	if (!data || !data->d_buf)
		return -EBADMSG;
	message_add_bytes(reply, data->d_buf, data->d_size);
	return 0;
}

/* The header comes last, so that the reply less that is the contents. */
static int section_job(struct cursor request, struct message *reply)
{
	cleanup(elf_file_unrefp) struct elf_file *file = elf_file_take(&request);
	cleanup(elf_endp) Elf *elf = elf_file_begin(file);
	GElf_Shdr header = {};
	Elf_Scn *section = elf_section_find(elf, message_take_string(&request), &header);
	bool wants_contents;
	int r;

	message_take(&request, wants_contents);
	if (!section)
		return -ENOENT;
	r = wants_contents ? add_contents(reply, section, &header) : 0;
	message_add(reply, header);
	return r;
}

bool elf_file_section(const struct elf_file *file, const char *name, GElf_Shdr *header,
		      struct message *contents)
{
	autoarray struct message request = {}, reply = {};
	bool wants_contents = contents;

	elf_file_lend(file, &request);
	message_add_string(&request, name);
	message_add(&request, wants_contents);
	if (helper_call(section_job, message_cursor(&request), &reply) < 0)
		return false;
	reply.count -= sizeof(*header);
	memcpy(header, reply.items + reply.count, sizeof(*header));
	if (contents) {
		array_shrink(&reply);
		*contents = TAKE(reply, (struct message){});
	}
	return true;
}
