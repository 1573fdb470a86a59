#include "arch/aarch64/decode.h"
#include "elf/plt.h"

#define LOAD "11 111001 01" /* ldr x, [x, #offset] */
#define REACH 64	    /* two of the longest stubs */

const char *const plt_sections[] = {".plt", ".iplt", NULL};

/* With a landing pad or a check of the signature a stub is longer, and not every linker says so. */
struct span plt_stub_at(const GElf_Shdr *section, struct cursor code, uint64_t address)
{
	uint64_t start = section->sh_addr, end;
	struct instruction each;
	bool has_jumped = false;

	if (address - start > REACH)
		start = address - address % INSTRUCTION_ALIGNMENT - REACH;
	cursor_take(&code, start - section->sh_addr);

	for (end = start; end < address + REACH && instruction_decode(code, end, &each);
	     end = each.next) {
		if (has_jumped && each.word != NOP) {
			if (end > address)
				break;
			start = end;
			has_jumped = false;
		}
		has_jumped |= each.flow != FLOW_ON;
		cursor_take(&code, sizeof(each.word));
	}
	return (struct span){start, end > address ? end : address + 1};
}

uint64_t plt_stub_slot(struct cursor code, uint64_t address)
{
	struct instruction each = {.next = address};
	uint64_t page = 0, made;

	while (instruction_decode(code, each.next, &each) && each.flow == FLOW_ON &&
	       each.address - address < REACH) {
		if (instruction_makes_address(&each, &made))
			page = made;
		else if (page && instruction_is(&each, LOAD))
			return page + instruction_field(&each, 10, 12) * sizeof(uint64_t);
		cursor_take(&code, sizeof(each.word));
	}
	return 0;
}
