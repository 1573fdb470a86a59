/* Decodes x86-64 code, and runs it on terms rather than numbers. */
#pragma once

#include <Zydis/Zydis.h>

#include "native/unwind/rule.h"

/* A window on a file's code. Set `file` and zero the rest. */
struct text {
	const struct elf_file *file;
	uint64_t address;
	size_t size;
	uint8_t bytes[1024];
};

enum flow {
	FLOW_ON,
	FLOW_CALL,
	FLOW_BRANCH,
	FLOW_JUMP,
	FLOW_TAIL_CALL, /* a jump through the GOT */
	FLOW_RETURN,
	FLOW_TRAP,
};

struct instruction {
	uint64_t address, next;
	enum flow flow;
	uint64_t target; /* 0 unless it is direct */
	ZydisDecodedInstruction decoded;
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

bool instruction_read(struct text *text, uint64_t address, struct instruction *instruction);

/* What the registers and the stack hold, in terms of the registers at the start. */
struct machine {
	struct term registers[REGISTER_PC];
	struct store {
		struct term address, value;
	} stores[24];
	size_t store_count;
};

void machine_start(struct machine *machine);

/* Applies the instruction's effect on data. A call counts as made and returned from. */
void machine_run(struct machine *machine, const struct instruction *instruction);

struct term machine_load(const struct machine *machine, struct term address);
