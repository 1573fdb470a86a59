/*
 * Unwinding the code that CPython generates, which has no rules and mostly no frame pointer.
 *
 * The interpreter calls a shim, which saves the registers and calls a trace. A trace is a chain of
 * stencils, each with a small frame of its own size. The shim is generated too, until 3.15.
 * A trampoline for perf has a frame of two words, and calls the interpreter's loop.
 */
#include <sys/param.h>

#include "native/unwind/x86_64/frames.h"
#include "runtime/cpython/operations.h"

#define WORD INT64_C(8)
#define SHIM_FRAME (8 * WORD)	    /* six registers, padding and the return address */
#define SMALL_SHIM_FRAME (6 * WORD) /* where the stencils save the frame pointer, as in 3.14 */
#define MAX_STENCIL_FRAME 512
#define MAX_LOOP_FRAME 1024

/* The frame at hand. Places on the stack are counted from its sp. */
struct generated {
	const struct cpython_interpreter *interpreter;
	const struct unwind_input *input;
	const struct state *state;
	int64_t entry; /* where the next loop up keeps the record of its Python call, or 0 */
};

/* The caller, if the word at this place is a return address. */
static struct state caller_at(const struct generated *frame, int64_t place)
{
	uint64_t address = frame->state->values[REGISTER_SP] + place;
	struct state caller = {.values[REGISTER_SP] = address + WORD, .in_call = true};

	if (stack_read(frame->input, address, &caller.values[REGISTER_PC], WORD) == STEPPED)
		code_at(frame->input, state_pc(&caller), &caller.code);
	return caller;
}

/* No file has the address of generated code in a call. */
static bool called_a_pointer(const struct state *caller)
{
	return caller->code.kind == CODE_FILE &&
	       cfi_call_targets(caller->code.cfi, caller->values[REGISTER_PC] - caller->code.bias)
			       .end == UINT64_MAX;
}

static bool returns_to_interpreter(const struct generated *frame, int64_t place)
{
	struct state caller = caller_at(frame, place);

	return caller.code.cfi == frame->interpreter->common.cfi && called_a_pointer(&caller);
}

/* Where a function's frame ends by its file's rules, or INT64_MAX. */
static int64_t end_of(const struct generated *frame, struct state *function)
{
	const struct rule *rule =
		cfi_rule(function->code.cfi, state_pc(function) - function->code.bias);
	struct state outer;

	if (rule->kind != RULE_STEP || state_step(frame->input, rule, function, &outer) != STEPPED)
		return INT64_MAX;
	return (int64_t)(outer.values[REGISTER_SP] - frame->state->values[REGISTER_SP]);
}

/* Unlike most stale return addresses, a live one leads on to another. */
static bool returns_to_library(const struct generated *frame, int64_t place, int64_t limit)
{
	struct state library = caller_at(frame, place);
	uint64_t *fp = &library.values[REGISTER_FP];

	if (library.code.cfi == frame->interpreter->common.cfi || !called_a_pointer(&library))
		return false;
	*fp = frame->state->values[REGISTER_FP];
	if (*fp < library.values[REGISTER_SP])
		*fp = caller_at(frame, place - WORD).values[REGISTER_PC];
	return end_of(frame, &library) <= limit;
}

/* Then it is some other JIT's, whatever its frames may have left of older ones. */
static bool is_called_by_library(const struct generated *frame, int64_t limit)
{
	for (int64_t place = 0; place < limit; place += WORD)
		if (returns_to_library(frame, place, limit))
			return true;
	return false;
}

static bool returns_to_generated_shim(const struct generated *frame, int64_t place, int64_t size)
{
	return caller_at(frame, place).code.kind == CODE_ANONYMOUS &&
	       returns_to_interpreter(frame, place + size);
}

/* The size of the frame of the generated shim that this word returns to, or 0. */
static int64_t generated_shim_at(const struct generated *frame, int64_t place)
{
	if (returns_to_generated_shim(frame, place, SMALL_SHIM_FRAME))
		return SMALL_SHIM_FRAME;

	/* Just below a small one, a stencil's old calls make it look large. */
	if (returns_to_generated_shim(frame, place, SHIM_FRAME) &&
	    !returns_to_generated_shim(frame, place + SHIM_FRAME - SMALL_SHIM_FRAME,
				       SMALL_SHIM_FRAME))
		return SHIM_FRAME;
	return 0;
}

static bool returns_to_linked_shim(const struct generated *frame, int64_t place)
{
	struct state shim = caller_at(frame, place);

	return shim.code.cfi == frame->interpreter->common.cfi &&
	       span_contains(frame->interpreter->jit_shim, state_pc(&shim) - shim.code.bias);
}

/*
 * The caller's frame pointer matters only if it points into the stack above. Unless the register
 * still does, it has been saved at `saved`.
 */
static struct rule returning_at(const struct generated *frame, int64_t place, int64_t saved)
{
	const uint64_t *registers = frame->state->values;
	uint64_t fp = registers[REGISTER_FP];
	struct rule rule = rule_with_cfa(term_at(REGISTER_SP, place + WORD));

	if (saved >= 0 && (fp <= registers[REGISTER_SP] + place ||
			   fp - frame->input->stack_start >= frame->input->stack_size))
		rule_restore(&rule, REGISTER_FP, term_load(term_at(REGISTER_SP, saved)));
	return rule;
}

/* Whoever saves the frame pointer saves it first. */
static bool trace_rule(const struct generated *frame, struct rule *rule)
{
	for (int64_t place = 0; place < MIN(frame->entry, MAX_STENCIL_FRAME); place += WORD) {
		int64_t shim =
			frame->interpreter->jit_shim.end ? 0 : generated_shim_at(frame, place);

		if (shim || returns_to_linked_shim(frame, place)) {
			*rule = returning_at(frame, place + shim,
					     place + (shim == SHIM_FRAME ? shim : 0) - WORD);
			return !is_called_by_library(frame, place);
		}
	}
	return false;
}

/* Whether the rule leads straight into the frame that has the entry record. */
static bool leads_to_loop(const struct generated *frame, const struct rule *rule)
{
	struct state callee = *frame->state, loop;
	int64_t end = state_step(frame->input, rule, &callee, &loop) == STEPPED
			      ? end_of(frame, &loop)
			      : 0;

	return frame->entry && end > frame->entry && end != INT64_MAX;
}

/* A trampoline or a generated shim, on its way in or out. */
static bool leaf_rule(const struct generated *frame, struct rule *rule)
{
	const struct cpython_interpreter *interpreter = frame->interpreter;
	bool has_shims = interpreter->may_have_jit && !interpreter->jit_shim.end;
	bool is_near_loop = frame->entry && frame->entry < MAX_LOOP_FRAME;

	for (int64_t place = 0; place < (has_shims && is_near_loop ? SHIM_FRAME : 2 * WORD);
	     place += WORD) {
		if (returns_to_interpreter(frame, place)) {
			*rule = returning_at(frame, place, place - WORD);
			return leads_to_loop(frame, rule) ||
			       !is_called_by_library(frame, MIN(frame->entry, MAX_LOOP_FRAME));
		}
	}
	return false;
}

static bool trampoline_rule(const struct generated *frame, const struct native_frame *callee,
			    struct rule *rule)
{
	*rule = returning_at(frame, WORD, 0);
	return callee->code.cfi == frame->interpreter->common.cfi &&
	       returns_to_interpreter(frame, WORD);
}

bool cpython_generated_rule(const struct thread_stacks *stacks, const struct unwind_input *input,
			    const struct state *state, const struct native_frame *callee,
			    struct rule *rule)
{
	const struct cpython_interpreter *interpreter =
		(const struct cpython_interpreter *)stacks->interpreter;
	uint64_t above_leaf = state->values[REGISTER_SP] - input->registers[REGISTER_SP];
	struct generated frame = {.interpreter = interpreter, .input = input, .state = state};

	if (!interpreter->has_trampolines)
		return false;
	for (size_t i = 0; i < stacks->python_count && !frame.entry; i++)
		if (stacks->python[i].entry > above_leaf)
			frame.entry = (int64_t)(stacks->python[i].entry - above_leaf);
	if (interpreter->may_have_jit && trace_rule(&frame, rule))
		return true;
	return callee ? trampoline_rule(&frame, callee, rule) : leaf_rule(&frame, rule);
}
