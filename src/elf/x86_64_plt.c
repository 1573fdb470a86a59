#include "arch/x86_64/decode.h"
#include "elf/plt.h"

#define STUB_SIZE 16
#define SHORT_STUB_SIZE 8

const char *const plt_sections[] = {".plt", ".plt.sec", ".plt.got", NULL};

/* Not every linker states the size, but the short stubs need less alignment. */
struct span plt_stub_at(const GElf_Shdr *section, struct cursor code __attribute__((unused)),
			uint64_t address)
{
	bool is_short = (section->sh_entsize ?: section->sh_addralign) == SHORT_STUB_SIZE;
	uint64_t size = is_short ? SHORT_STUB_SIZE : STUB_SIZE;
	uint64_t start = address - (address - section->sh_addr) % size;

	return (struct span){start, start + size};
}

uint64_t plt_stub_slot(struct cursor code, uint64_t address)
{
	struct instruction first = {.next = address};

	while (instruction_decode(code, first.next, &first) &&
	       first.decoded.mnemonic == ZYDIS_MNEMONIC_ENDBR64)
		cursor_take(&code, first.decoded.length);
	return first.flow == FLOW_TAIL_CALL ? first.global : 0;
}
