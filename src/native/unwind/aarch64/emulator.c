/*
 * Only what can lead to sp, a saved register or a global's address is followed. Instructions for
 * vectors are passed over, although a few of them write a general register.
 */
#include "native/unwind/emulator.h"

#include "base/alloc.h"
#include "elf/instructions.h"

#define WORD INT64_C(8)

/* Where the registers are named. 31 is sp in some places, and zero in the others. */
enum operand {
	RD = 0,
	RT = 0,
	RN = 5,
	RT2 = 10,
	RM = 16
};

/* How a load or store of one register, or of two, uses its offset. */
enum indexing {
	POST_INDEX = 1,
	PRE_INDEX = 3
};

struct step {
	struct emulator *emulator;
	const struct instruction *instruction;
};

static uint32_t field(struct step step, unsigned lowest, unsigned width)
{
	return instruction_field(step.instruction, lowest, width);
}

static struct term *register_or_sp(struct step step, enum operand operand)
{
	return &step.emulator->registers[field(step, operand, 5)];
}

static struct term get(struct step step, enum operand operand)
{
	return field(step, operand, 5) == REGISTER_SP ? term_at(BASE_ZERO, 0)
						      : *register_or_sp(step, operand);
}

static void set(struct step step, enum operand operand, struct term value)
{
	if (field(step, operand, 5) != REGISTER_SP)
		*register_or_sp(step, operand) = value;
}

static void overwrite(struct step step)
{
	set(step, RD, TERM_UNKNOWN);
}

static void overwrite_sp_too(struct step step)
{
	*register_or_sp(step, RD) = TERM_UNKNOWN;
}

static void make_address(struct step step)
{
	uint64_t address;

	instruction_makes_address(step.instruction, &address);
	set(step, RD, term_at(BASE_ZERO, (int64_t)address));
}

static void add(struct step step, int64_t amount)
{
	bool subtracts = field(step, 30, 1);

	*register_or_sp(step, RD) =
		term_plus(*register_or_sp(step, RN), subtracts ? -amount : amount);
}

static void add_immediate(struct step step)
{
	add(step, field(step, 10, 12) << 12 * field(step, 22, 1));
}

static void add_register(struct step step)
{
	if (term_is_constant(get(step, RM)))
		add(step, get(step, RM).offset);
	else
		overwrite_sp_too(step);
}

static void move_immediate(struct step step)
{
	set(step, RD, term_at(BASE_ZERO, field(step, 5, 16)));
}

static void move_register(struct step step)
{
	set(step, RD, get(step, RM));
}

/* A function that has made a call saved the link register long ago, so this is the next one. */
static void save(struct step step, enum operand operand, struct term address)
{
	bool is_link = field(step, operand, 5) == REGISTER_LR;

	if (is_link && !term_is_known(get(step, operand)))
		step.emulator->registers[REGISTER_SP] = TERM_UNKNOWN;
	emulator_store(step.emulator, address, get(step, operand), is_link);
}

/* Of a register of `size` bytes, to or from that address. */
static void transfer(struct step step, enum operand operand, struct term address, int64_t size)
{
	bool is_vector = field(step, 26, 1), is_pair = !field(step, 28, 1);
	bool loads = field(step, 22, is_pair ? 1 : 2);

	if (is_vector)
		return;
	if (loads)
		set(step, operand,
		    size == WORD ? emulator_load(step.emulator, address) : TERM_UNKNOWN);
	else if (size == WORD)
		save(step, operand, address);
}

/* Returns the address, and moves the base register if the instruction does. */
static struct term index_by(struct step step, enum indexing indexing, int64_t offset)
{
	struct term *base = register_or_sp(step, RN), old = *base;

	if (indexing == POST_INDEX || indexing == PRE_INDEX)
		*base = term_plus(old, offset);
	return indexing == POST_INDEX ? old : term_plus(old, offset);
}

static void transfer_pair(struct step step)
{
	int64_t size = 4 << (field(step, 26, 1) ? field(step, 30, 2) : field(step, 31, 1));
	struct term address = index_by(step, field(step, 23, 2),
				       instruction_signed(step.instruction, 15, 7) * size);

	transfer(step, RT, address, size);
	transfer(step, RT2, term_plus(address, size), size);
}

static void transfer_scaled(struct step step)
{
	int64_t size = 1 << field(step, 30, 2);

	transfer(step, RT, term_plus(*register_or_sp(step, RN), field(step, 10, 12) * size), size);
}

static void transfer_unscaled(struct step step)
{
	transfer(step, RT,
		 index_by(step, field(step, 10, 2), instruction_signed(step.instruction, 12, 9)),
		 1 << field(step, 30, 2));
}

static void transfer_elsewhere(struct step step)
{
	transfer(step, RT, TERM_UNKNOWN, 0);
}

/* The first that matches counts. */
static const struct {
	const char *bits;
	void (*run)(struct step step);
} effects[] = {
	{". .. 10000", make_address},			      /* adr, adrp */
	{"1 . 0 100010", add_immediate},		      /* add, sub; mov to or from sp */
	{". 10 100101 00", move_immediate},		      /* mov */
	{"1 00 100100", overwrite_sp_too},		      /* and, which realigns */
	{"... 100", overwrite},				      /* others with an immediate */
	{"1 01 01010 000 ..... 000000 11111", move_register}, /* mov */
	{"1 . 0 01011 001 ..... 011 000", add_register},      /* add, sub: large frames */
	{"1 . 0 01011 001", overwrite_sp_too},		      /* the same, scaled */
	{"... 11010010", NULL},				      /* ccmp, which has no destination */
	{".... 101", overwrite},			      /* others with registers */
	{"00000100 0 . 1 ..... 01010", overwrite_sp_too},     /* addvl, addpl */
	{".. 101 . 0", transfer_pair},			      /* ldp, stp */
	{"11 111 0 0. 10", NULL},			      /* prfm */
	{".. 111 . 01", transfer_scaled},		      /* ldr, str */
	{".. 111 . 00 .. 0", transfer_unscaled},	      /* ldur, stur; with writeback */
	{".. 111 . 00", transfer_elsewhere},		      /* by an index register */
};

void emulator_run(struct emulator *emulator, const struct instruction *instruction)
{
	size_t i = 0;

	while (i < ARRAY_SIZE(effects) && !instruction_is(instruction, effects[i].bits))
		i++;
	if (instruction->flow == FLOW_CALL)
		emulator_call(emulator);
	else if (i < ARRAY_SIZE(effects) && effects[i].run)
		effects[i].run((struct step){emulator, instruction});
}

static int64_t change_of_sp(const struct instruction *instruction)
{
	struct emulator emulator;
	int64_t change;

	emulator_start(&emulator);
	emulator_run(&emulator, instruction);
	return term_difference(emulator.registers[REGISTER_SP], term_at(REGISTER_SP, 0), &change)
		       ? change
		       : 0;
}

bool follows_pop(const struct elf_file *file, uint64_t address)
{
	struct text text = {.file = file, .end = address};
	struct instruction last;

	return instruction_read(&text, address - sizeof(last.word), &last) &&
	       change_of_sp(&last) > 0;
}

bool may_start_frame(struct cursor code)
{
	struct instruction first;

	return instruction_decode(code, 0, &first) && change_of_sp(&first) < 0;
}
