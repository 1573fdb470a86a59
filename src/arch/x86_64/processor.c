#include <string.h>

#include "arch/arch.h"

#define USER32_CS 0x23

bool registers_to_dwarf(const struct registers *from, uint64_t to[static REGISTER_COUNT])
{
	const uint64_t all[REGISTER_COUNT] = {
		from->ax,  from->dx,  from->cx,	 from->bx,  from->si,  from->di,
		from->bp,  from->sp,  from->r8,	 from->r9,  from->r10, from->r11,
		from->r12, from->r13, from->r14, from->r15, from->ip,
	};

	memcpy(to, all, sizeof(all));
	return (uint16_t)from->cs != USER32_CS;
}
