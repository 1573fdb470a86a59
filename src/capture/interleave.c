#include "capture/interleave.h"

static void add(slot_list *slots, enum slot_kind kind, size_t index)
{
	array_push(slots, (struct slot){kind, (uint32_t)index});
}

static size_t count_loops(const struct interleave_input *input)
{
	size_t loops = 0;

	for (size_t i = 0; i < input->native_count; i++)
		loops += input->native[i].in_loop;
	return loops;
}

/* How many Python frames from `first` on run in this native frame, going by their entry records. */
static size_t entered_in(const struct interleave_input *input, size_t native, size_t first)
{
	uint64_t low = input->native[native].sp - input->native[0].sp;
	size_t end = first;

	if (!input->native[native].in_interpreter || native + 1 == input->native_count)
		return 0;
	for (size_t i = first; i < input->python_count; i++) {
		uint64_t entry = input->python[i].entry;

		if (!entry && !(input->python_cut && i + 1 == input->python_count))
			continue;
		/* A cut stack's outermost frames have no entry, and nothing is shown beyond. */
		if (!entry || entry < low ||
		    entry >= input->native[native + 1].sp - input->native[0].sp)
			break;
		end = i + 1;
	}
	return end - first;
}

/* All Python frames, a gap, and the native frames up to the interpreter's first. */
static void stack_apart(const struct interleave_input *input, slot_list *slots)
{
	slots->count = 0;
	for (size_t i = 0; i < input->native_count && (i == 0 || !input->native[i].in_interpreter);
	     i++)
		add(slots, SLOT_NATIVE, i);
	add(slots, SLOT_GAP, 0);
	for (size_t i = 0; i < input->python_count; i++)
		add(slots, SLOT_PYTHON, i);
}

bool interleave(const struct interleave_input *input, slot_list *slots)
{
	size_t python = 0, placed_slots = 0, loops = input->counts_loops ? count_loops(input) : 0;

	/* A loop that is just starting or ending has no Python frame. It can only be the leaf. */
	bool idle_leaf = !input->in_greenlet && input->native_whole &&
			 loops == input->python_count + 1 && input->native[0].in_loop;

	slots->count = 0;
	for (size_t native = 0; native < input->native_count; native++) {
		size_t count;

		if (input->counts_loops)
			count = input->native[native].in_loop && python < input->python_count &&
				!(idle_leaf && native == 0);
		else
			count = entered_in(input, native, python);
		for (size_t i = 0; i < count; i++)
			add(slots, SLOT_PYTHON, python++);
		add(slots, SLOT_NATIVE, native);
		if (count)
			placed_slots = slots->count;
	}

	if (input->python_cut && python) {
		slots->count = placed_slots;
	} else if (python < input->python_count && (input->native_whole || !python)) {
		stack_apart(input, slots);
		return !input->native_whole || input->python_cut;
	}

	/* Where the native stack ends early, the outer Python frames go on without it. */
	if (python < input->python_count && !input->python_cut)
		slots->count = placed_slots;
	while (python < input->python_count)
		add(slots, SLOT_PYTHON, python++);
	if (!input->native_whole && !input->python_cut)
		add(slots, SLOT_GAP, 0);
	return true;
}
