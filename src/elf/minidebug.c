#include "elf/minidebug.h"

#include <errno.h>
#include <lzma.h>

#include "base/units.h"
#include "elf/section.h"

#define MAX_SIZE MIB(64)
#define MAX_DECODER_MEMORY MIB(80) /* enough for `xz -9` */

int minidebug_unpack(Elf *elf, struct elf_file **ret)
{
	struct cursor packed = elf_section_read(elf, ".gnu_debugdata", MAX_SIZE);
	uint64_t memory_limit = MAX_DECODER_MEMORY;
	autofree uint8_t *image = NULL;
	size_t used = 0, size = 0;
	lzma_ret r;

	if (!packed.left)
		return -ENOENT;

	/* Only the pages that get written take up memory. */
	image = xmalloc(MAX_SIZE);
	r = lzma_stream_buffer_decode(&memory_limit, 0, NULL, packed.next, &used, packed.left,
				      image, &size, MAX_SIZE);
	if (r != LZMA_OK)
		return r == LZMA_BUF_ERROR || r == LZMA_MEMLIMIT_ERROR ? -EFBIG : -EBADMSG;
	return elf_file_from_memory(image, size, ret);
}
