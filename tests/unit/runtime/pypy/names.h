/* The made-up PyPy's stack, as a profile would show it. */
#pragma once

#include "runtime/pypy/operations.h"
#include "unit/runtime/pypy/walker.h"

/* The first letter of each name from the root on, and `?` for a frame that has none. */
static inline const char *stack_of(struct target *mock)
{
	static struct python_frame shown[MAX_PYTHON_FRAMES];
	static char text[MAX_PYTHON_FRAMES + 1];
	cleanup(profile_freep) struct profile *profile = profile_new(&(struct profile_info){});
	size_t count;
	frame_id id;

	walk_mock(mock);
	count = pypy_runtime.choose_frames(
		&(struct thread_stacks){.python = mock->sampled->frames,
					.python_count = mock->sampled->frame_count},
		mock->code, shown);
	code_table_next_profile(mock->code);
	memset(text, '?', count);
	for (size_t i = 0; i < count; i++)
		if (code_table_frame(mock->code, &shown[i], profile, &id))
			text[count - 1 - i] =
				*profile_string(profile, profile_frame(profile, id)->name);
	text[count] = '\0';
	return text;
}
