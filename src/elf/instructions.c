#include "elf/instructions.h"

#include <sys/param.h>

bool instruction_read(struct text *text, uint64_t address, struct instruction *instruction)
{
	uint64_t skip = address - text->address;

	if (skip > text->size || text->size - skip < MAX_INSTRUCTION_SIZE) {
		size_t size = MIN(sizeof(text->bytes), (text->end ?: UINT64_MAX) - address);

		text->address = address;
		text->size = elf_file_read_some(text->file, address, text->bytes, size);
		skip = 0;
	}
	return instruction_decode(cursor_of(text->bytes + skip, text->size - skip), address,
				  instruction);
}
