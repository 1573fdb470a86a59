/* The few places where the C libraries' assembly leaves out its rules and breaks convention. */
#include <sys/ucontext.h>

#include "elf/instructions.h"
#include "native/unwind/arch.h"

#define MAX_ENTRY_SIZE 96
#define IDIOM_REACH 14 /* the farthest that an idiom holds from its start, either way */

enum meaning {
	IS_ROOT,
	IS_SIGNAL_RETURN,
	IS_CLONE_RETURN, /* the parent is about to return, and the child has no caller */
};

static const struct idiom {
	enum meaning meaning;
	int from, to; /* the offsets that it holds for; -1 is for a made-up return address */
	const char *code[7];
} idioms[] = {
	/* musl's restorers, which call rt_sigreturn */
	{IS_SIGNAL_RETURN, -1, 9, {"mov rax, 0x0F", "syscall"}},
	{IS_SIGNAL_RETURN, -1, 7, {"mov eax, 0x0F", "syscall"}},
	/* musl's clone */
	{IS_CLONE_RETURN,
	 2,
	 5,
	 {"syscall", "test eax, eax", "jnz +0x11", "xor ebp, ebp", "pop rdi", "call r9"}},
	{IS_ROOT, 0, 14, {"xor ebp, ebp", "pop rdi", "call r9", "mov edi, eax"}},
	/* glibc's clone and clone3, from the system call on */
	{IS_CLONE_RETURN, -7, 2, {"jz +0x03", "ret", "xor ebp, ebp"}},
	/* glibc's __start_context, which functions started by makecontext() return to */
	{IS_ROOT, -5, -1, {"mov rsp, rbx", "mov rdi, [rsp]", "test rdi, rdi"}},
};

static bool code_is(struct text *text, struct instruction next, const char *const *code)
{
	while (instruction_is(&next, *code)) {
		if (!*++code)
			return true;
		if (!instruction_read(text, next.next, &next))
			break;
	}
	return false;
}

/* Code can't be decoded backwards, so each byte is tried as the start. */
static const struct idiom *find_idiom(struct text *text, uint64_t address)
{
	struct instruction first;

	for (int offset = IDIOM_REACH; offset >= -IDIOM_REACH; offset--) {
		if (!instruction_read(text, address - offset, &first))
			continue;
		for (const struct idiom *each = idioms; each < idioms + ARRAY_SIZE(idioms); each++)
			if (offset >= each->from && offset <= each->to &&
			    code_is(text, first, each->code))
				return each;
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

/* The straight run of code from the entry point. In a library that may be any function. */
static bool is_entry_code(struct text *text, uint64_t address)
{
	uint64_t entry = elf_file_info(text->file)->entry;
	struct instruction next;
	bool is_loader;

	if (address - entry >= MAX_ENTRY_SIZE || !instruction_read(text, entry, &next) ||
	    (instruction_is(&next, "endbr64") && !instruction_read(text, next.next, &next)))
		return false;

	/* ld.so goes on after its calls. The others' only call is followed by another function. */
	is_loader = instruction_is(&next, "mov rdi, rsp");
	if (!is_loader && !instruction_is(&next, "xor ebp, ebp") &&
	    !instruction_is(&next, "xor rbp, rbp"))
		return false;

	while (address >= next.next)
		if ((next.flow != FLOW_ON && !(is_loader && next.flow == FLOW_CALL)) ||
		    !instruction_read(text, next.next, &next))
			return false;
	return true;
}

bool arch_idiom_rule(const struct elf_file *file, uint64_t address, struct rule *rule)
{
	struct text text = {.file = file};
	const struct idiom *idiom = find_idiom(&text, address);

	if (idiom ? idiom->meaning == IS_ROOT : is_entry_code(&text, address))
		*rule = (struct rule){.kind = RULE_ROOT};
	else if (!idiom)
		return false;
	else if (idiom->meaning == IS_SIGNAL_RETURN)
		*rule = signal_rule();
	else
		*rule = (struct rule){.kind = RULE_NONE, .may_be_root = true};
	return true;
}

void arch_mend_rule(const struct elf_file *file __attribute__((unused)),
		    uint64_t address __attribute__((unused)),
		    struct rule *rule __attribute__((unused)))
{
}
