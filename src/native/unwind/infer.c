/*
 * Rules for code that has none. A function must find its own return address, so the way from any
 * instruction to a `ret` tells where that is, however the stack was realigned on the way in.
 */
#include "native/unwind/infer.h"

#include <sys/param.h>

#include "native/unwind/search.h"

/* Budgets are in instructions, which cost about a third of a microsecond each. */
#define EPILOGUE_BUDGET 8192
#define PROLOGUE_BUDGET 8192
#define CALLEE_BUDGET 2048

#define PROLOGUE_REACH 2048 /* in bytes before the pc */
#define ANYWHERE ((struct span){0, UINT64_MAX})

static bool leaves_function(const struct search *search)
{
	const struct instruction *instruction = &search->instruction;

	if (instruction->flow == FLOW_RETURN || instruction->flow == FLOW_TAIL_CALL)
		return true;

	/* Any other indirect jump is a switch, unless the frame has just been taken down. */
	return instruction->flow == FLOW_JUMP && !instruction->target && search->path.has_popped;
}

/*
 * A function that calls has a frame, if only for alignment. A path that returns without taking one
 * down has run past a call that never returns, into the next function.
 */
static bool fell_through(const struct path *path)
{
	int64_t frame_size;

	return term_difference(path->emulator.registers[REGISTER_SP], path->call_sp, &frame_size) &&
	       frame_size <= 0;
}

/* A term has room for one load. If sp took it, the CFA must stand in for sp. */
static struct term return_address_of(const struct emulator *emulator)
{
	struct term sp = emulator->registers[REGISTER_SP];

	if (HAS_LINK_REGISTER)
		return emulator->registers[RETURN_ADDRESS_COLUMN];
	return sp.loaded ? PUSHED_RETURN_ADDRESS : emulator_load(emulator, sp);
}

static bool rule_from_epilogue(struct search *search, uint64_t pc, bool in_call, struct rule *rule)
{
	const struct emulator *emulator = &search->path.emulator;

	for (search_start(search, pc, in_call); search_next(search);) {
		struct term cfa = term_plus(emulator->registers[REGISTER_SP], PUSHED_BY_CALL);
		struct term caller = return_address_of(emulator);

		if (!leaves_function(search) || !term_is_known(cfa) || !term_is_known(caller) ||
		    fell_through(&search->path))
			continue;

		*rule = (struct rule){.kind = RULE_STEP, .cfa = cfa};
		rule_restore(rule, REGISTER_PC, caller);
		for (unsigned i = 0; i < REGISTER_PC; i++)
			if (CALLEE_SAVED >> i & 1)
				rule_restore(rule, i, emulator->registers[i]);
		return true;
	}
	return false;
}

/* Where the value that a register had on entry is now. */
static struct term entry_value(const struct emulator *emulator, unsigned number)
{
	struct term wanted = term_at(number, 0);

	for (size_t i = 0; i < emulator->store_count; i++) {
		const struct store *store = &emulator->stores[i];
		int64_t offset;

		if (term_equal(store->value, wanted) &&
		    term_difference(store->address, term_at(REGISTER_SP, PUSHED_BY_CALL), &offset))
			return term_load(term_at(BASE_CFA, offset));
	}
	return term_equal(emulator->registers[number], wanted) ? wanted : TERM_UNKNOWN;
}

/* The size of the frame at pc, return address included, if a function starts at `start`; or 0. */
static int64_t frame_from(struct search *search, uint64_t start, uint64_t pc, bool in_call)
{
	const struct instruction *instruction = &search->instruction;

	for (search_start(search, start, false); search_next(search);) {
		struct term sp = search->path.emulator.registers[REGISTER_SP];
		bool is_call = instruction->flow == FLOW_CALL;
		int64_t size;

		/* Calls are made with sp aligned, which they aren't from most false starts. */
		if (!term_difference(term_at(REGISTER_SP, PUSHED_BY_CALL), sp, &size) ||
		    size < PUSHED_BY_CALL || (is_call && size % 16) || instruction->address < start)
			search_abandon_path(search);
		else if (in_call ? is_call && instruction->next == pc : instruction->address == pc)
			return size;
	}
	return 0;
}

/* For functions that never return. Starts within the prologue give too small a frame. */
static bool rule_from_prologue(struct search *search, uint64_t pc, bool in_call, struct rule *rule)
{
	const struct emulator *emulator = &search->path.emulator;
	uint8_t bytes[PROLOGUE_REACH];
	size_t reach = PROLOGUE_REACH;
	int64_t largest = 0;

	while (reach && elf_file_read(search->text.file, pc - reach, bytes, reach) < 0)
		reach -= reach / 8 + 1;

	for (size_t back = INSTRUCTION_ALIGNMENT; back <= reach && search->budget;
	     back += INSTRUCTION_ALIGNMENT) {
		int64_t size = may_start_frame(cursor_of(bytes + reach - back, back))
				       ? frame_from(search, pc - back, pc, in_call)
				       : 0;

		if (!size || size < largest)
			continue;
		largest = size;
		*rule = (struct rule){.kind = RULE_STEP, .cfa = term_at(REGISTER_SP, size)};
		rule_restore(rule, REGISTER_PC,
			     HAS_LINK_REGISTER ? entry_value(emulator, RETURN_ADDRESS_COLUMN)
					       : PUSHED_RETURN_ADDRESS);
		for (unsigned i = 0; i < REGISTER_PC; i++)
			if (CALLEE_SAVED >> i & 1)
				rule_restore(rule, i, entry_value(emulator, i));
	}
	return largest;
}

bool infer_rule(const struct elf_file *file, uint64_t pc, bool in_call, struct rule *rule)
{
	cleanup(search_done) struct search search;

	search_init(&search, file, EPILOGUE_BUDGET);
	if (rule_from_epilogue(&search, pc, in_call, rule))
		return true;
	search.budget = PROLOGUE_BUDGET;
	return rule_from_prologue(&search, pc, in_call, rule);
}

static struct span direct_call_targets(struct search *search, uint64_t target)
{
	struct span reached = {target, target};

	for (search_start(search, target, false); search_next(search) && !search->incomplete;) {
		reached.start = MIN(reached.start, search->instruction.address);
		reached.end = MAX(reached.end, search->instruction.next);
	}
	return search->incomplete ? ANYWHERE : reached;
}

struct span infer_call_targets(const struct elf_file *file, uint64_t return_address)
{
	cleanup(search_done) struct search search;
	const struct instruction *call = &search.instruction;
	uint8_t byte;

	search_init(&search, file, CALLEE_BUDGET);

	/* Code can't be decoded backwards, so try every length, the most telling one first. */
	if (instruction_read(&search.text, return_address - DIRECT_CALL_SIZE,
			     &search.instruction) &&
	    call->flow == FLOW_CALL && call->next == return_address && call->target &&
	    elf_file_read(file, call->target, &byte, 1) == 0)
		return direct_call_targets(&search, call->target);

	for (size_t size = MAX_CALL_SIZE; size >= MIN_CALL_SIZE; size--)
		if (instruction_read(&search.text, return_address - size, &search.instruction) &&
		    call->flow == FLOW_CALL && call->next == return_address && !call->target)
			return ANYWHERE;
	return (struct span){0};
}
