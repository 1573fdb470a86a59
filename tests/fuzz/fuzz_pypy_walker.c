/* A sound PyPy with every kind of node, and the input as damage: a place and a byte, repeatedly. */
#include <assert.h>

#include "unit/runtime/pypy/guards.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static struct target sound_process(void)
{
	struct target mock = mock_pypy(4, 1024);
	struct function a = add_function(&mock, "a"), b = add_function(&mock, "b");
	uint64_t loop = TRACE(&mock, RANGE(a, 0, TRACE_BYTES), RANGE(b, 100, 600));
	uint64_t bridge = TRACE(&mock, RANGE(b, 0, TRACE_BYTES), RANGE(a, 0, TRACE_BYTES),
				RANGE(b, 0, 400), RANGE(a, 100, 200));
	uint64_t stub = add_stub(&mock, b);
	uint64_t call;

	give_guards(&mock);
	put(&mock, mock.pypy.gil, THREAD_ID);
	ADD_GUARD(&mock, loop, 200, GUARD, RESUMES(b));
	call = ADD_GUARD(&mock, loop, 550, CALL_GUARD, RUNS(b), DELEGATES(PYPY_JIT_REGISTER_SLOTS));
	ADD_GUARD(&mock, bridge, 300, COPIED_GUARD, RUNS(a));
	ADD_GUARD(&mock, bridge, 500, GUARD, RUNS(a));
	ADD_GUARD(&mock, bridge, 520, EXCEPTION_GUARD, RUNS(a));
	enter_frame(&mock, a, 2);
	enter_virtual_frame(&mock, add_jit_frame(&mock, enter_frame(&mock, a, 4)));
	push_jit_frame(&mock, call, a);
	interpret(&mock, a);
	run_trace(&mock, loop + 500);
	interpret(&mock, a);
	run_trace(&mock, loop + 50);
	run_trace(&mock, stub + 200);
	run_trace(&mock, bridge + 150);
	return mock;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static struct target sound;
	struct cursor damage = cursor_of(data, size);
	struct target mock;
	uint8_t change[3];

	if (!sound.space)
		sound = sound_process();
	mock = sound;
	mock.memory.items = xmemdup(sound.memory.items, sound.memory.count);
	mock.code = code_table_new();
	memset(mock.index->sweeps, 0, sizeof(mock.index->sweeps));
	reads.allowed = 8192;
	while (cursor_read(&damage, change, sizeof(change)))
		mock.memory.items[(size_t)(change[0] << 8 | change[1]) % mock.memory.count] =
			change[2];

	walk_mock(&mock);
	assert(mock.sampled->frame_count <= MAX_PYTHON_FRAMES);
	assert(!mock.sampled->frame_count ||
	       !(mock.sampled->flags & (SAMPLE_NO_THREAD | SAMPLE_NO_FRAMES)));
	assert(reads.made <= reads.allowed + 8 * MAX_SKIP_STEPS);
	for (size_t i = 0; i < mock.sampled->frame_count; i++)
		assert(!mock.sampled->frames[i].code ||
		       code_table_has(mock.code, mock.sampled->frames[i].code));

	array_free(&mock.memory);
	code_table_free(mock.code);
	return 0;
}
