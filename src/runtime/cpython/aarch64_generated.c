/*
 * Unwinding the code that CPython generates, which has no rules but keeps frame pointers.
 *
 * The interpreter's loop calls a shim, which calls a trace. The shim is generated too, until 3.15.
 * A trampoline for perf has no frame but its record, and calls the loop.
 */
#include "native/unwind/arch.h"
#include "runtime/cpython/operations.h"

#define MOST_GENERATED 2 /* in a row: a trace and its shim */

/* Whether this frame has the record of a call of Python. */
static bool is_loop(const struct thread_stacks *stacks, const struct unwind_input *input,
		    struct state *frame)
{
	const struct rule *rule = cfi_rule(frame->code.cfi, state_pc(frame) - frame->code.bias);
	struct state outer;

	if (rule->kind != RULE_STEP || state_step(input, rule, frame, &outer) != STEPPED)
		return false;
	for (size_t i = 0; i < stacks->python_count; i++) {
		uint64_t entry = input->registers[REGISTER_SP] + stacks->python[i].entry;

		if (stacks->python[i].entry && entry >= frame->values[REGISTER_SP])
			return entry < outer.values[REGISTER_SP];
	}
	return false;
}

/* Follows frame pointers out of generated code. False unless that leads into the interpreter. */
static bool find_caller(const struct interpreter *interpreter, const struct unwind_input *input,
			struct state *frame)
{
	for (int i = 0; i < MOST_GENERATED && frame->code.kind == CODE_ANONYMOUS; i++) {
		struct rule rule = arch_frame_pointer_rule(input, frame);
		struct state callee = *frame;

		if (rule.kind != RULE_STEP || state_step(input, &rule, &callee, frame) != STEPPED)
			return false;
	}
	return frame->code.kind == CODE_FILE && frame->code.cfi == interpreter->cfi;
}

bool cpython_generated_rule(const struct thread_stacks *stacks, const struct unwind_input *input,
			    const struct state *state, const struct native_frame *callee,
			    struct rule *rule)
{
	const struct cpython_interpreter *interpreter =
		(const struct cpython_interpreter *)stacks->interpreter;
	struct state caller = *state;

	if (!interpreter->has_trampolines || !find_caller(&interpreter->common, input, &caller))
		return false;
	*rule = arch_frame_pointer_rule(input, state);
	if (callee && callee->code.cfi == interpreter->common.cfi &&
	    state->values[REGISTER_FP] == state->values[REGISTER_SP])
		return true;
	return interpreter->may_have_jit &&
	       (span_contains(interpreter->jit_shim, state_pc(&caller) - caller.code.bias) ||
		is_loop(stacks, input, &caller));
}
