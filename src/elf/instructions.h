/* Reading a file's instructions. */
#pragma once

#include "decode.h"
#include "elf/file.h"

/* A window on the code. Set `file`, perhaps `end`, and zero the rest. */
struct text {
	const struct elf_file *file;
	uint64_t end; /* unless it is 0, nothing is read from here on */
	uint64_t address;
	size_t size;
	uint8_t bytes[1024];
};

bool instruction_read(struct text *text, uint64_t address, struct instruction *instruction);

/* Declares `each`, and reads the instructions of a struct elf_lookup into it in turn. */
#define each_instruction(each, text, function)                        \
	for (struct instruction each = {.next = (function)->address}; \
	     (text)->end = (function)->address + (function)->size,    \
				(each).next < (text)->end &&          \
					instruction_read(text, (each).next, &(each));)
