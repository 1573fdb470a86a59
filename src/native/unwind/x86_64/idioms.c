/* The few places where the C libraries' assembly leaves out its rules and breaks convention. */
#include <string.h>
#include <sys/ucontext.h>

#include "elf/x86_64_text.h"
#include "native/unwind/arch.h"

#define MAX_IDIOM_SIZE 24
#define MAX_ENTRY_SIZE 96

#define XOR_EBP "\x31\xed"
#define SYSCALL "\x0f\x05"

enum meaning {
	IS_ROOT,
	IS_SIGNAL_RETURN,
	IS_CLONE_RETURN, /* the parent is about to return, and the child has no caller */
};

/* These are searched for as bytes, since they may start before the pc, where decoding can't. */
static const struct idiom {
	const char *bytes;
	int size;
	int from, to; /* the offsets that it holds for; -1 is for a made-up return address */
	enum meaning meaning;
} idioms[] = {
#define BYTES(text) text, sizeof(text) - 1
	/* The restorers of musl: mov $SYS_rt_sigreturn, %rax; syscall */
	{BYTES("\x48\xc7\xc0\x0f\0\0\0" SYSCALL), -1, 9, IS_SIGNAL_RETURN},
	{BYTES("\xb8\x0f\0\0\0" SYSCALL), -1, 7, IS_SIGNAL_RETURN},
	/* musl's clone: syscall; test; jnz parent; xor %ebp, %ebp; pop %rdi; call *%r9; exit */
	{BYTES(SYSCALL "\x85\xc0\x75\x0f" XOR_EBP "\x5f\x41\xff\xd1"), 2, 5, IS_CLONE_RETURN},
	{BYTES(XOR_EBP "\x5f\x41\xff\xd1\x89\xc7"), 0, 14, IS_ROOT},
	/* glibc's clone and clone3, after syscall; test; jl error: jz child; ret; xor %ebp, %ebp */
	{BYTES("\x74\x01\xc3" XOR_EBP), -7, 2, IS_CLONE_RETURN},
	/* glibc's __start_context, which functions started by makecontext() return to */
	{BYTES("\x48\x89\xdc\x48\x8b\x3c\x24\x48\x85\xff"), -5, -1, IS_ROOT},
#undef BYTES
};

static const struct idiom *find_idiom(const struct elf_file *file, uint64_t address)
{
	uint8_t bytes[MAX_IDIOM_SIZE];
	size_t size;

	for (const struct idiom *idiom = idioms; idiom < idioms + ARRAY_SIZE(idioms); idiom++) {
		size = elf_file_read_some(file, address - idiom->to, bytes,
					  idiom->to - idiom->from + idiom->size);
		if (memmem(bytes, size, idiom->bytes, idiom->size))
			return idiom;
	}
	return NULL;
}

/* On return from the handler, sp points at the context that the kernel saved. */
static struct rule signal_rule(void)
{
	static const int places[REGISTER_COUNT] = {
		REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI, REG_RBP, REG_RSP, REG_R8,
		REG_R9,	 REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP,
	};
	struct term saved = term_at(REGISTER_SP, offsetof(ucontext_t, uc_mcontext.gregs));
	struct rule rule = {.kind = RULE_STEP, .interrupts = true, .cfa = saved};

	for (unsigned i = 0; i < REGISTER_COUNT; i++)
		rule_restore(&rule, i, term_load(term_plus(saved, places[i] * INT64_C(8))));
	return rule;
}

static bool instruction_is(const struct instruction *instruction, ZydisMnemonic mnemonic,
			   ZydisRegister to, ZydisRegister from)
{
	return instruction->decoded.mnemonic == mnemonic &&
	       instruction_register(instruction, 0) == to &&
	       instruction_register(instruction, 1) == from;
}

static uint64_t entry_point(const struct elf_file *file)
{
	Elf64_Ehdr header;
	uint64_t address;

	if (elf_file_header_address(file, &address) < 0 ||
	    elf_file_read(file, address, &header, sizeof(header)) < 0)
		return 0;
	return header.e_entry;
}

/* The straight run of code from the entry point. In a library that may be any function. */
static bool is_entry_code(const struct elf_file *file, uint64_t address)
{
	struct text text = {.file = file};
	struct instruction instruction;
	uint64_t entry = entry_point(file);
	bool is_loader;

	if (address - entry >= MAX_ENTRY_SIZE || !instruction_read(&text, entry, &instruction) ||
	    (instruction.decoded.mnemonic == ZYDIS_MNEMONIC_ENDBR64 &&
	     !instruction_read(&text, instruction.next, &instruction)))
		return false;

	/* ld.so goes on after its calls. The others' only call is followed by another function. */
	is_loader = instruction_is(&instruction, ZYDIS_MNEMONIC_MOV, ZYDIS_REGISTER_RDI,
				   ZYDIS_REGISTER_RSP);
	if (!is_loader &&
	    !instruction_is(&instruction, ZYDIS_MNEMONIC_XOR, ZYDIS_REGISTER_EBP,
			    ZYDIS_REGISTER_EBP) &&
	    !instruction_is(&instruction, ZYDIS_MNEMONIC_XOR, ZYDIS_REGISTER_RBP,
			    ZYDIS_REGISTER_RBP))
		return false;

	for (; instruction_read(&text, entry, &instruction); entry = instruction.next) {
		if (address < instruction.next)
			return true;
		if (instruction.flow != FLOW_ON && !(is_loader && instruction.flow == FLOW_CALL))
			break;
	}
	return false;
}

bool arch_idiom_rule(const struct elf_file *file, uint64_t address, struct rule *rule)
{
	const struct idiom *idiom = find_idiom(file, address);

	if (idiom ? idiom->meaning == IS_ROOT : is_entry_code(file, address))
		*rule = (struct rule){.kind = RULE_ROOT};
	else if (!idiom)
		return false;
	else if (idiom->meaning == IS_SIGNAL_RETURN)
		*rule = signal_rule();
	else
		*rule = (struct rule){.kind = RULE_NONE, .may_be_root = true};
	return true;
}
