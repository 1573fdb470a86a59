#include "native/unwind/contents.h"

#include <errno.h>
#include <string.h>

#include "base/helper.h"
#include "base/units.h"
#include "elf/section.h"

#define MAX_SECTION_SIZE MIB(64)

/* Replies with the section's bytes, and then its address. */
static int copy_job(struct cursor request, struct message *reply)
{
	cleanup(elf_file_unrefp) struct elf_file *file = elf_file_take(&request);
	cleanup(elf_endp) Elf *elf = elf_file_begin(file);
	GElf_Shdr header;
	Elf_Scn *section = elf_section_find(elf, message_take_string(&request), &header);
	GElf_Chdr compression;
	Elf_Data *data;

	/* libelf reads, and inflates, as much as the headers claim. */
	if (!section || header.sh_size > MAX_SECTION_SIZE)
		return -ENOENT;
	if (header.sh_flags & SHF_COMPRESSED &&
	    (!gelf_getchdr(section, &compression) || compression.ch_size > MAX_SECTION_SIZE ||
	     elf_compress(section, 0, 0) < 0))
		return -EBADMSG;

	data = elf_getdata(section, NULL);
	if (!data || !data->d_buf)
		return -EBADMSG;
	message_add_bytes(reply, data->d_buf, data->d_size);
	message_add(reply, header.sh_addr);
	return 0;
}

uint8_t *section_copy(const struct elf_file *file, const char *name, uint64_t *address,
		      size_t *size)
{
	autoarray struct message request = {}, reply = {};

	elf_file_lend(file, &request);
	message_add_string(&request, name);
	if (helper_call(copy_job, message_cursor(&request), &reply) < 0)
		return NULL;
	*size = reply.count - sizeof(*address);
	memcpy(address, reply.items + *size, sizeof(*address));
	array_shrink(&reply);
	return TAKE_PTR(reply.items);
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
