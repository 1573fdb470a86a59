/* Where PyPy's collector has the top of its shadow stack, by how functions pop that. */
#include <string.h>

#include "arch/x86_64/decode.h"
#include "base/alloc.h"
#include "runtime/pypy/machine_code.h"

#define POP "\x48\x83\x2d" /* subq $N, TOP(%rip) */
#define MIN_POPS 8

uint64_t pypy_root_stack_top(const struct elf_file *file, uint64_t start, uint64_t size)
{
	autofree uint8_t *code = xmalloc(size);
	const uint8_t *end = code + size;
	uint64_t top = 0;
	int pops = 0;

	if (elf_file_read(file, start, code, size) < 0)
		return 0;
	for (const uint8_t *at = code; (at = memmem(at, end - at, POP, strlen(POP))); at++) {
		struct instruction pop;

		if (!instruction_decode(cursor_of(at, end - at), start + (at - code), &pop) ||
		    pop.decoded.raw.imm[0].value.u % sizeof(uint64_t))
			continue;
		/* Those bytes may be there by chance, so only a run of the same counts. */
		pops = pop.global == top ? pops + 1 : 1;
		top = pop.global;
		if (pops == MIN_POPS)
			return top;
	}
	return 0;
}
