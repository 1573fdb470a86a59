/* From a thread's registers and a copy of its stack to its native frames. */
#pragma once

#include "arch/arch.h"
#include "native/unwind/cfi.h"

enum code_kind {
	CODE_NONE, /* not executable */
	CODE_FILE,
	CODE_UNREADABLE, /* a file that could not be opened */
	CODE_STALLED,	 /* or that did not answer */
	CODE_ANONYMOUS,	 /* a JIT's */
};

/* What lies at an address of the process. */
struct code {
	enum code_kind kind;
	struct cfi *cfi; /* with CODE_FILE */
	uint64_t bias;	 /* pc - bias is the address in the file */
	void *owner;	 /* the caller's own */
};

struct native_frame;
struct state;

struct unwind_input {
	uint64_t registers[REGISTER_COUNT]; /* by DWARF's numbers */

	/* Starts with the red zone below sp. Pages that could not be read are zeros. */
	const uint8_t *stack;
	uint64_t stack_start;
	size_t stack_size;	      /* with the hole */
	size_t hole_start, hole_size; /* what the copy leaves out */
	bool stack_cut;		      /* the live stack goes on beyond the copy */

	/* Is given a zeroed `code`, and is also asked about words that turn out not to be code. */
	void (*find_code)(void *context, uint64_t pc, struct code *code);

	/* Optional: the rule for known code in anonymous memory. `callee` is NULL outside a call.
	 */
	bool (*find_rule)(const struct unwind_input *input, const struct state *state,
			  const struct native_frame *callee, struct rule *rule);
	void *context;
};

struct native_frame {
	uint64_t pc; /* inside the instruction: a return address less one, unless interrupted */
	uint64_t sp; /* the lowest address of this function's frame */
	struct code code;
	bool is_known; /* to find_rule() */
};

enum unwind_end {
	UNWIND_ROOT,	   /* the stack is whole */
	UNWIND_CUT,	   /* it goes on beyond the copy, or beyond `capacity` */
	UNWIND_NO_FILE,	   /* the last frame is in a file that could not be read */
	UNWIND_STALLED,	   /* a file or memory that the last step needed did not answer */
	UNWIND_NO_RULES,   /* nothing says, or proves, who called the last frame */
	UNWIND_BAD_MEMORY, /* the rules lead outside the stack, or to something that isn't code */
};

/* Writes the frames, leaf first, and says why there are no more. Those written are good. */
enum unwind_end unwind(const struct unwind_input *input, struct native_frame *frames,
		       size_t capacity, size_t *count);
