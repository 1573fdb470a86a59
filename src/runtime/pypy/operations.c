#include "runtime/pypy/operations.h"

#include <sys/param.h>

#include "base/text.h"
#include "proc/proc.h"

/* Some of its functions hide themselves only as they run. */
#define LAUNCHER "<builtin>/app_main.py"

struct description {
	struct code_record head;
	char text[2 * PYPY_TEXT_MAX + 1];
};

static bool read_text(const struct elf_file *file, uint64_t field, char *text, uint32_t *size)
{
	uint64_t string, length;

	if (elf_file_read(file, field, &string, sizeof(string)) < 0 ||
	    elf_file_read(file, string + RPYTHON_STRING_LENGTH, &length, sizeof(length)) < 0)
		return false;
	*size = MIN(length, PYPY_TEXT_MAX);
	return elf_file_read(file, string + RPYTHON_STRING_BYTES, text, *size) == 0;
}

/* From the file, since a process rarely has the names of the interpreter's own code in memory. */
static void describe_built_in(struct code_table *table, const struct interpreter *interpreter,
			      uint64_t id)
{
	const struct pypy *pypy = &interpreter->build.pypy;
	const struct elf_file *file = interpreter->elf;
	uint64_t code = ((const struct pypy_interpreter *)interpreter)->built_in[id / PYPY_ID_STEP];
	struct description record = {.head = {.type = RECORD_CODE,
					      .id = pypy->built_in_base + id,
					      .runtime = RUNTIME_PYPY}};
	uint32_t *size = record.head.size;
	uint8_t hidden;

	if (!code || elf_file_read(file, code + pypy->code_hidden, &hidden, sizeof(hidden)) < 0 ||
	    elf_file_read(file, code + pypy->code_first_line, &record.head.first_line,
			  sizeof(record.head.first_line)) < 0 ||
	    !read_text(file, code + pypy->code_name, record.text, &size[CODE_PART_NAME]) ||
	    !read_text(file, code + pypy->code_file, record.text + size[CODE_PART_NAME],
		       &size[CODE_PART_FILE]))
		return;
	if (hidden || text_ends_with(record.text, LAUNCHER))
		record.head.first_line = HIDDEN_CODE;
	code_table_add(table, cursor_of(&record, sizeof(record)));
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

	.choose_frames = choose_frames,
	.place_frames = place_frames,
	.phase_at = pypy_phase_at,
};
