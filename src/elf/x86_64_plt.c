#include "arch/x86_64/decode.h"
#include "elf/plt.h"

#define STUB_SIZE 16
#define SHORT_STUB_SIZE 8

/* Not every linker states the size, but the short stubs need less alignment. */
size_t plt_stub_size(const GElf_Shdr *section)
{
	return (section->sh_entsize ?: section->sh_addralign) == SHORT_STUB_SIZE ? SHORT_STUB_SIZE
										 : STUB_SIZE;
}

uint64_t plt_stub_slot(struct cursor code, uint64_t address)
{
	struct instruction first = {.next = address};

	while (instruction_decode(code, first.next, &first) &&
	       first.decoded.mnemonic == ZYDIS_MNEMONIC_ENDBR64)
		cursor_take(&code, first.decoded.length);
	return first.flow == FLOW_TAIL_CALL ? first.global : 0;
}
