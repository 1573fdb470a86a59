#include <string.h>
#include <sys/syscall.h>

#include "arch/arch.h"

#define PSTATE_32_BIT 0x10
#define SYSCALL_REGISTER 8

/* It has a new stack, but the link register and the rules are still those of its maker. */
static bool is_new_thread(const struct registers *registers)
{
	if (registers->x[0])
		return false;
	return registers->syscall == SYS_clone3 ||
	       (registers->x[SYSCALL_REGISTER] == SYS_clone && registers->x[1] == registers->sp);
}

bool registers_to_dwarf(const struct registers *from, uint64_t to[static REGISTER_COUNT])
{
	memcpy(to, from->x, sizeof(from->x));
	to[REGISTER_SP] = from->sp;
	to[REGISTER_PC] = from->ip;
	if (is_new_thread(from))
		to[REGISTER_LR] = 0;
	return !(from->pstate & PSTATE_32_BIT);
}
