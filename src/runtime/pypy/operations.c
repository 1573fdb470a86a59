#include "runtime/pypy/operations.h"

#include "proc/proc.h"
#include "runtime/pypy/description.h"
#include "runtime/pypy/lines.h"
#include "runtime/pypy/queries.h"

static int read_file(void *file, uint64_t address, void *out, size_t size)
{
	return elf_file_read(file, address, out, size);
}

/* From the file, since a process rarely has the names of the interpreter's own code in memory. */
static void describe_built_in(struct code_table *table, const struct interpreter *interpreter,
			      uint64_t id)
{
	const struct pypy *pypy = &interpreter->build.pypy;
	const struct process_memory file = {read_file, (void *)interpreter->elf};
	uint64_t code = ((const struct pypy_interpreter *)interpreter)->built_in[id / PYPY_ID_STEP];
	autoarray struct message record = {};

	if (code && pypy_describe_code(&file, pypy, code, pypy->built_in_base + id, &record))
		code_table_add(table, message_cursor(&record));
}

/* Those that a traceback would show. */
static size_t choose_frames(const struct thread_stacks *stacks, struct code_table *table,
			    struct python_frame *shown)
{
	const struct pypy *pypy = stacks->interpreter ? &stacks->interpreter->build.pypy : NULL;
	size_t kept = 0;

	for (size_t i = 0; i < stacks->python_count; i++) {
		uint64_t id = stacks->python[i].code;

		if (pypy && id - pypy->built_in_base <= pypy->last_built_in &&
		    !code_table_has(table, id))
			describe_built_in(table, stacks->interpreter, id - pypy->built_in_base);
		if (!code_table_hides(table, id))
			shown[kept++] = stacks->python[i];
	}
	return kept;
}

/* Nothing places them, so all go above what the innermost has called, with a gap unless they meet.
 */
static enum placement place_frames(const struct thread_stacks *stacks, slot_list *slots)
{
	size_t leaf = 0;
	bool meet = false;

	for (; leaf < stacks->native_count && !meet; leaf++)
		meet = stacks->native[leaf].interpreter || stacks->native[leaf].is_generated;
	slots_add(slots, SLOT_NATIVE, 0, leaf);
	slots_add(slots, SLOT_GAP, 0, !meet);
	slots_add(slots, SLOT_PYTHON, 0, stacks->python_count);
	return meet ? PLACED_ON_LEAF : PLACED;
}

/* Its ring of threads is empty then. */
static bool is_unstarted(const struct interpreter *interpreter, pid_t tid, uint64_t bias)
{
	uint64_t head = bias + interpreter->build.pypy.threads, first;

	return proc_read_resident(tid, head + RPYTHON_THREAD_NEXT, &first, sizeof(first)) == 0 &&
	       first == head;
}

const struct runtime pypy_runtime = {
	.program = "pypy",
	.has_jit = true,

	.function = "pypy_setup_home",
	.interpreter_size = sizeof(struct pypy_interpreter),
	.examine = pypy_examine,
	.is_unstarted = is_unstarted,

	.decode_lines = pypy_decode_lines,
	.choose_frames = choose_frames,
	.place_frames = place_frames,
	.phase_at = pypy_phase_at,

	.attach = pypy_attach,
	.name_threads = pypy_name_threads,
	.why_no_suspended = pypy_why_no_suspended,
	.list_suspended = pypy_list_suspended,
};
