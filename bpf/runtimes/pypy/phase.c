/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* What a thread is busy with, as far as that shows without its native stack. */
#include "runtimes/pypy/phase.h"

/* PyPy shifts a zero into this word for each section of its log that it enters, logging or not. */
#define NO_SECTION (~0ULL)

APART(void, note_phase, pypy_walk, walk)
{
	const struct pypy *pypy = walk->pypy;
	struct python_thread *thread = walk->thread;

	if (!pypy->log_sections || thread->flags & SAMPLE_NO_FRAMES)
		return;
	if (read_word(walk->target, thread->bias + pypy->gil) != thread->id) {
		thread->flags |= thread->frame_count ? SAMPLE_CALLS_OUT : 0;
		return;
	}
	thread->flags |= walk->space->runs_compiled ? SAMPLE_COMPILED : SAMPLE_INTERPRETED;

	/* The section may be another thread's, or have called Python code again. */
	if (read_word(walk->target, thread->bias + pypy->log_sections) != NO_SECTION)
		thread->flags |= SAMPLE_MAY_BE_ASIDE;
}
