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

/* The first Python frame from this one on that was called from C, or else the number of frames. */
static size_t next_entry(const struct interleave_input *input, size_t python)
{
	while (python < input->python_count && !input->python[python].entry)
		python++;
	return python;
}

/* Whether that call's record lies in this native frame. */
static bool entered_in(const struct interleave_input *input, size_t native, size_t python)
{
	const struct c_frame *frame = &input->native[native];
	uint64_t entry = python < input->python_count ? input->python[python].entry : 0;

	return entry && frame->in_interpreter && native + 1 < input->native_count &&
	       entry >= frame->sp - input->native[0].sp &&
	       entry < frame[1].sp - input->native[0].sp;
}

bool interleave_meets_interpreter(const struct interleave_input *input)
{
	for (size_t i = 0; i < input->native_count; i++)
		if (input->native[i].in_interpreter)
			return true;
	return false;
}

/* All Python frames, and what the innermost has called, with a gap if the two don't meet. */
static void stack_on_leaf(const struct interleave_input *input, slot_list *slots)
{
	slots->count = 0;
	for (size_t i = 0; i < input->native_count && !(i && input->native[i - 1].in_interpreter);
	     i++)
		add(slots, SLOT_NATIVE, i);
	if (!interleave_meets_interpreter(input))
		add(slots, SLOT_GAP, 0);
	for (size_t i = 0; i < input->python_count; i++)
		add(slots, SLOT_PYTHON, i);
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
	size_t entry = input->counts_loops ? input->python_count : next_entry(input, 0);

	/* A loop that is just starting or ending has no Python frame. It can only be the leaf. */
	bool idle_leaf = !input->in_greenlet && input->native_whole &&
			 loops == input->python_count + 1 && input->native[0].in_loop;

	if (input->leaf_only) {
		stack_on_leaf(input, slots);
		return true;
	}
	slots->count = 0;
	for (size_t native = 0; native < input->native_count; native++) {
		size_t count = input->counts_loops && input->native[native].in_loop &&
			       python < input->python_count && !(idle_leaf && native == 0);

		for (; entered_in(input, native, entry); entry = next_entry(input, entry + 1))
			count = entry + 1 - python;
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
