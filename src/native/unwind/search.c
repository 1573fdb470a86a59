#include "native/unwind/search.h"

#define MAX_WAITING 256

void search_init(struct search *search, const struct elf_file *file, unsigned budget)
{
	*search = (struct search){.text.file = file, .budget = budget};
}

void search_done(struct search *search)
{
	interner_clear(&search->forks);
	array_free(&search->branches);
	array_free(&search->doubtful);
}

void search_start(struct search *search, uint64_t address, bool in_call)
{
	struct path path = {
		.address = address,
		.call_sp = in_call ? term_at(REGISTER_SP, 0) : TERM_UNKNOWN,
		.has_popped = !in_call && follows_pop(search->text.file, address),
	};

	search_done(search);
	emulator_start(&path.emulator);
	if (in_call)
		emulator_call(&path.emulator);
	array_push(&search->branches, path);
	search->on_path = false;
}

void search_abandon_path(struct search *search)
{
	search->on_path = false;
}

static bool first_visit(struct search *search, uint64_t address)
{
	uint32_t seen = interner_count(&search->forks);

	return interner_add(&search->forks, &address, sizeof(address)) == seen;
}

static void put_off(struct search *search, bool is_doubtful)
{
	if (search->branches.count + search->doubtful.count == MAX_WAITING)
		search->incomplete = true;
	else if (is_doubtful)
		array_push(&search->doubtful, search->path);
	else
		array_push(&search->branches, search->path);
}

/* Steps over the current instruction, and returns whether this path goes on at once. */
static bool advance(struct search *search)
{
	const struct instruction *instruction = &search->instruction;
	struct path *path = &search->path;
	struct term sp = path->emulator.registers[REGISTER_SP];
	uint64_t next = instruction->next, target = instruction->target;
	bool is_switch;
	int64_t above;

	emulator_run(&path->emulator, instruction);
	path->address = next;
	if (instruction->flow == FLOW_ON) {
		if (term_difference(path->emulator.registers[REGISTER_SP], sp, &above) && above)
			path->has_popped = above > 0;
		return true;
	}
	is_switch = instruction->flow == FLOW_JUMP && !target && !path->has_popped;
	path->has_popped = false;
	if (!first_visit(search, instruction->address))
		return false;

	switch (instruction->flow) {
	case FLOW_CALL:
		/* It may never return, and then what follows is not this function. */
		if (!term_difference(sp, path->call_sp, &above) || above > 0)
			path->call_sp = sp;
		put_off(search, true);
		return false;
	case FLOW_BRANCH:
		/* Loops are left, and epilogues found, towards higher addresses. */
		path->address = target < next ? target : next;
		put_off(search, false);
		path->address = target < next ? next : target;
		return true;
	case FLOW_JUMP:
	case FLOW_TAIL_CALL:
		/* What follows a switch is nearly always one of its cases. */
		if (is_switch)
			put_off(search, true);
		path->address = target;
		search->incomplete |= !target;
		return target;
	default:
		return false;
	}
}

static bool resume(struct search *search)
{
	if (search->branches.count)
		search->path = search->branches.items[--search->branches.count];
	else if (search->doubtful.count)
		search->path = search->doubtful.items[--search->doubtful.count];
	else
		return false;
	return true;
}

bool search_next(struct search *search)
{
	bool goes_on = search->on_path && advance(search);

	for (; goes_on || resume(search); goes_on = false) {
		search->on_path =
			search->budget &&
			instruction_read(&search->text, search->path.address, &search->instruction);
		if (search->on_path) {
			search->budget--;
			return true;
		}
		search->incomplete = true;
	}
	return false;
}
