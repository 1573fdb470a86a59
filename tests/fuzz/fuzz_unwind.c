/* The input is an ELF file, and then a stack and the registers. All low addresses are its code. */
#include <assert.h>
#include <string.h>

#include "native/unwind/unwind.h"

#define STACK_START 0x7000000
#define CODE_END 0x10000
#define JIT_END 0x20000

struct thread {
	uint8_t stack[384];
	uint64_t registers[17];
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void find_code(void *cfi, uint64_t pc, struct code *code)
{
	if (pc < CODE_END)
		*code = (struct code){.kind = CODE_FILE, .cfi = cfi};
	else if (pc < JIT_END)
		code->kind = CODE_ANONYMOUS;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	cleanup(elf_file_unrefp) struct elf_file *file = NULL;
	cleanup(cfi_freep) struct cfi *cfi = NULL;
	autofree uint8_t *stack = NULL;
	struct native_frame frames[8];
	struct thread thread;
	size_t count;

	if (size < sizeof(thread) || elf_file_from_memory(data, size - sizeof(thread), &file) < 0)
		return 0;
	memcpy(&thread, data + size - sizeof(thread), sizeof(thread));
	stack = xmemdup(thread.stack,
			sizeof(thread.stack)); /* alone, so that ASan guards its ends */
	cfi = cfi_new(file);

	struct unwind_input input = {
		.stack = stack,
		.stack_start = STACK_START,
		.stack_size = sizeof(thread.stack),
		.stack_cut = size % 2,
		.find_code = find_code,
		.context = cfi,
	};
	memcpy(input.registers, thread.registers, sizeof(input.registers));
	unwind(&input, frames, ARRAY_SIZE(frames), &count);

	assert(count >= 1 && count <= ARRAY_SIZE(frames));
	for (size_t i = 0; i < count; i++) {
		struct span function = cfi_function(cfi, frames[i].pc);

		assert(i == 0 || frames[i].code.kind != CODE_NONE);
		assert(!function.end || span_contains(function, frames[i].pc));
	}
	return 0;
}
