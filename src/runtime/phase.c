#include "runtime/phase.h"

#include "runtime/runtime.h"

/* A JIT runs the program as it traces it, so the innermost frame that says anything decides. */
enum phase phase_of_sample(uint32_t flags, const struct thread_stacks *stacks)
{
	enum phase usual = flags & SAMPLE_COMPILED ? PHASE_COMPILED : PHASE_INTERPRETED;

	if (!(flags & (SAMPLE_COMPILED | SAMPLE_INTERPRETED)))
		return flags & SAMPLE_CALLS_OUT ? PHASE_NATIVE : PHASE_NONE;

	for (size_t i = 0; i < stacks->native_count; i++) {
		const struct c_frame *frame = &stacks->native[i];
		struct interpreter *interpreter = frame->interpreter;
		enum phase phase = PHASE_NONE;

		if (interpreter && interpreter->runtime->phase_at)
			phase = interpreter->runtime->phase_at(interpreter, frame->address);
		if (phase == PHASE_JIT || phase == PHASE_GC)
			return phase;
		if (phase == PHASE_INTERPRETED || frame->is_generated)
			return usual;
		if (phase == PHASE_UNKNOWN)
			return flags & SAMPLE_MAY_BE_ASIDE ? PHASE_UNKNOWN : usual;
	}
	return flags & SAMPLE_MAY_BE_ASIDE && !stacks->native_whole ? PHASE_UNKNOWN : usual;
}
