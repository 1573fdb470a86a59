/* The few places where hand-written code leaves out its rules and breaks convention. */
#include <signal.h>
#include <sys/ucontext.h>

#include "elf/instructions.h"
#include "native/unwind/arch.h"

#define MAX_ENTRY_SIZE 96
#define BINDING_BYTES 16 /* which the head of a PLT pushes */

#define SVC 0xd4000001
#define CLEAR_LR 0xd280001e		/* mov x30, #0 */
#define START_BINDING 0xa9b327e8	/* stp x8, x9, [sp, #-208]! */
#define HINT "1101010100 0 00 011 0010" /* nop, bti */

enum meaning {
	IS_ROOT,
	IS_SIGNAL_RETURN,
	IS_BEFORE_BINDING, /* a leaf, although it leaves sp lower than it found it */
	IS_BINDING,
};

static const struct idiom {
	enum meaning meaning;
	int from, to; /* the instructions that it holds for; -1 is for a made-up return address */
	uint32_t code[2];
} idioms[] = {
	/* The vDSO's restorer, and musl's: mov x8, #139; svc #0 */
	{IS_SIGNAL_RETURN, -1, 2, {0xd2801168, SVC}},
	/* musl's clone, in the child: ldp x1, x0, [sp], #16; blr x1 */
	{IS_ROOT, 0, 3, {0xa8c103e1, 0xd63f0020}},
	/* The head of a PLT: stp x16, x30, [sp, #-16]! */
	{IS_BEFORE_BINDING, 0, 0, {0xa9bf7bf0}},
	{IS_BINDING, 1, 4, {0xa9bf7bf0}},
};

static bool word_is(struct text *text, uint64_t address, uint32_t word)
{
	struct instruction instruction;

	return instruction_read(text, address, &instruction) && instruction.word == word;
}

static const struct idiom *find_idiom(struct text *text, uint64_t address)
{
	for (const struct idiom *each = idioms; each < idioms + ARRAY_SIZE(idioms); each++) {
		for (int index = each->to; index >= each->from; index--) {
			uint64_t start = address - index * sizeof(uint32_t);

			if (word_is(text, start, each->code[0]) &&
			    (!each->code[1] ||
			     word_is(text, start + sizeof(uint32_t), each->code[1])))
				return each;
		}
	}
	return NULL;
}

/* On return from the handler, sp points at the signal's information, and then at the context. */
static struct rule signal_rule(void)
{
	struct term saved =
		term_at(REGISTER_SP, sizeof(siginfo_t) + offsetof(ucontext_t, uc_mcontext.regs));
	struct rule rule = {.kind = RULE_STEP, .interrupts = true, .cfa = saved};

	for (unsigned i = 0; i < REGISTER_COUNT; i++)
		rule_restore(&rule, i, term_load(term_plus(saved, i * INT64_C(8))));
	return rule;
}

static struct rule leaf_rule(int64_t frame_size)
{
	struct rule rule = {.kind = RULE_STEP, .cfa = term_at(REGISTER_SP, frame_size)};

	rule_restore(&rule, REGISTER_PC, term_at(REGISTER_LR, 0));
	return rule;
}

/* From an entry point that clears the link register up to a jump, or to the call of abort(). */
static bool is_entry_code(struct text *text, uint64_t address)
{
	struct instruction next = {.next = elf_file_info(text->file)->entry};
	uint64_t end = next.next + MAX_ENTRY_SIZE;
	bool clears = false;

	if (address - next.next >= MAX_ENTRY_SIZE)
		return false;
	for (int calls = 0; calls < 2 && (next.flow == FLOW_ON || calls) && next.next < end &&
			    instruction_read(text, next.next, &next);) {
		clears |= next.word == CLEAR_LR;
		calls = next.flow == FLOW_CALL ? calls + 1 : 0;
	}
	return clears && address < next.next;
}

bool arch_idiom_rule(const struct elf_file *file, uint64_t address, struct rule *rule)
{
	uint64_t start = address - address % INSTRUCTION_ALIGNMENT;
	struct text text = {.file = file};
	const struct idiom *idiom = find_idiom(&text, start);

	if (idiom ? idiom->meaning == IS_ROOT : is_entry_code(&text, start))
		*rule = (struct rule){.kind = RULE_ROOT};
	else if (!idiom)
		return false;
	else if (idiom->meaning == IS_SIGNAL_RETURN)
		*rule = signal_rule();
	else
		*rule = leaf_rule(idiom->meaning == IS_BINDING ? BINDING_BYTES : 0);
	return true;
}

static bool jumps_at_once(struct text *text, uint64_t address)
{
	struct instruction next = {.next = address};

	while (instruction_read(text, next.next, &next) && next.address == address &&
	       instruction_is(&next, HINT))
		continue;
	return next.flow == FLOW_JUMP || next.flow == FLOW_TAIL_CALL;
}

/*
 * glibc's lazy binding takes no notice of the PLT's push, and so has its return address above its
 * CFA. The rule of its entry point starts late, and takes in the stub that leads to main().
 */
void arch_mend_rule(const struct elf_file *file, uint64_t address, struct rule *rule)
{
	uint64_t start = address - address % INSTRUCTION_ALIGNMENT;
	bool is_binding =
		term_equal(rule_value(rule, REGISTER_PC), term_load(term_at(BASE_CFA, 8)));
	struct text text = {.file = file, .end = start + 2 * sizeof(uint32_t)};

	if (is_entry_code(&(struct text){.file = file}, start))
		*rule = (struct rule){.kind = RULE_ROOT};
	else if ((is_binding || rule->kind == RULE_ROOT) && jumps_at_once(&text, start))
		*rule = leaf_rule(0);
	else if (is_binding && !rule->interrupts && !term_is_known(rule_value(rule, REGISTER_SP)))
		rule_restore(rule, REGISTER_SP, term_at(BASE_CFA, BINDING_BYTES));
	else if (!is_binding && word_is(&text, start + sizeof(uint32_t), START_BINDING))
		*rule = leaf_rule(BINDING_BYTES);
}
