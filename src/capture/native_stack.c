#include "capture/native_stack.h"

#include "process/jit.h"

struct unwinding {
	struct process *process;
	uint64_t time;
	const struct nesting *nesting;
	const struct python_frame *python;
	const struct region *region; /* of the last frame, and so mostly of the next */
};

static void find_code(void *context, uint64_t pc, struct code *code)
{
	struct unwinding *unwinding = context;
	const struct region *region = unwinding->region;
	struct mapped_file *object = NULL;

	if (!region || pc < region->start || pc >= region->end)
		region = unwinding->region = space_find(unwinding->process->space, pc);
	if (!region)
		return;
	if (!region->file)
		object = jit_object_at(unwinding->process, pc, unwinding->time);
	if (object) {
		*code = (struct code){.kind = CODE_FILE, .cfi = object->cfi, .owner = object};
		return;
	}
	code->kind = region->readable ? CODE_FILE : region->file ? CODE_UNREADABLE : CODE_ANONYMOUS;
	if (region->file && region->file->is_stalled)
		code->kind = CODE_STALLED;
	code->bias = region->bias;
	if (region->readable)
		code->cfi = region->file->cfi;
	if (region->readable || (region->file && !region->file->elf))
		code->owner = region->file;
}

static bool find_rule(const struct unwind_input *input, const struct state *state,
		      const struct native_frame *callee, struct rule *rule)
{
	const struct unwinding *unwinding = input->context;

	for (size_t i = 0; i < unwinding->nesting->count; i++) {
		const struct instance_stack *stack = &unwinding->nesting->stacks[i];
		struct thread_stacks own = {.interpreter = stack->interpreter,
					    .python = unwinding->python + stack->start,
					    .python_count = stack->count};

		if (stack->interpreter && stack->runtime->generated_rule &&
		    stack->runtime->generated_rule(&own, input, state, callee, rule))
			return true;
	}
	return false;
}

static void describe_frames(struct native_stack *stack, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		const struct native_frame *frame = &stack->frames[i];
		struct mapped_file *file = frame->code.owner;

		stack->c_frames[i] = (struct c_frame){
			.sp = frame->sp,
			.address = frame->pc - frame->code.bias,
			.bias = frame->code.bias,
			.path = file ? file->path : NULL,
			.interpreter = mapped_file_interpreter(file),
			.is_generated = frame->code.kind == CODE_ANONYMOUS,
			.is_greenlets = file && file->is_greenlets,
		};
		if (file)
			file->used = true;
	}
}

enum unwind_end native_stack_unwind(struct native_stack *stack, struct tracker *tracker,
				    struct process *process, const struct raw_sample *sample,
				    const struct nesting *nesting, struct thread_stacks *stacks)
{
	struct unwinding unwinding = {process, sample->record->head.time, nesting,
				      .python = stacks->python};
	struct unwind_input input = {
		.find_code = find_code, .find_rule = find_rule, .context = &unwinding};
	enum unwind_end end;

	if (!raw_sample_unwind_input(sample, &input))
		return UNWIND_NO_RULES;
	forecast_prefetch(&stack->forecast, &input);
	/* mremap() moves code without a word. */
	unwinding.region = space_find(process->space, sample->record->registers.ip);
	if (!unwinding.region)
		tracker_refresh(tracker, process, unwinding.time);

	end = unwind(&input, stack->frames, MAX_NATIVE_FRAMES, &stacks->native_count);
	forecast_learn(&stack->forecast, &input, stack->frames, stacks->native_count);
	describe_frames(stack, stacks->native_count);
	return end != UNWIND_ROOT && end != UNWIND_CUT && process->maps_stalled ? UNWIND_STALLED
										: end;
}
