#include "runtime/pypy/phases.h"

#include <string.h>
#include <sys/param.h>

#include "base/units.h"
#include "elf/section.h"
#include "native/unwind/cfi.h"
#include "runtime/pypy/operations.h"

#define MAX_CONSTANT_BYTES MIB(16)
#define MAX_FUNCTION_BYTES MIB(1)

/* The log is written in C, and is linked after all that was translated. */
#define LOG_CODE_BYTES KIB(256)

/* The records of one function lie together. */
#define RECORDS_SPREAD KIB(4)

/* The sections of PyPy's log whose times it reports itself, in gc.hooks and pypyjit's counters. */
static const struct {
	const char *name;
	enum phase phase;
} sections[] = {
	{"gc-minor", PHASE_GC},
	{"gc-collect-step", PHASE_GC},
	{"jit-tracing", PHASE_JIT},
};

/* The second takes over where a guard has failed. */
static const char *const interpreting_functions[] = {"handle_bytecode", "resume_in_blackhole"};

static struct pypy_phases *phases_of(struct interpreter *interpreter)
{
	return &((struct pypy_interpreter *)interpreter)->phases;
}

static void add_landmark(struct pypy_phases *phases, uint64_t address, enum phase phase)
{
	if (phases->landmark_count < MAX_LANDMARKS)
		phases->landmarks[phases->landmark_count++] = (struct landmark){address, phase};
}

static uint64_t find_constant(struct cursor constants, uint64_t address, const char *bytes,
			      size_t size)
{
	const uint8_t *found = memmem(constants.next, constants.left, bytes, size);

	return found ? address + (found - constants.next) : 0;
}

/*
 * For RPython's tracebacks each place that can fail has a record of its file, function and line.
 * They follow the prebuilt objects, so the search starts at the end.
 */
static bool add_records(struct pypy_phases *phases, const struct rpython *program, uint64_t name)
{
	uint64_t last = 0;

	for (size_t at = program->data.left / WORD * WORD; name && (at -= MIN(at, WORD));) {
		uint64_t word;

		memcpy(&word, program->data.next + at, WORD);
		if (word == name) {
			add_landmark(phases, program->address + at - WORD, PHASE_INTERPRETED);
			last = at;
		} else if (last > at + RECORDS_SPREAD) {
			break;
		}
	}
	return last;
}

static bool find_landmarks(Elf *elf, const struct rpython *program, struct pypy_phases *phases)
{
	GElf_Shdr header;
	Elf_Scn *section = elf_section_find(elf, ".rodata", &header);
	struct cursor constants =
		section ? elf_section_bytes(section, MAX_CONSTANT_BYTES) : (struct cursor){};

	if (!constants.left)
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(sections); i++) {
		const char *name = sections[i].name;
		uint64_t found = find_constant(constants, header.sh_addr, name, strlen(name) + 1);

		if (!found)
			return false;
		add_landmark(phases, found, sections[i].phase);
	}
	/* Specializing a function appends to its name. */
	for (size_t i = 0; i < ARRAY_SIZE(interpreting_functions); i++) {
		const char *name = interpreting_functions[i];

		if (!add_records(phases, program,
				 find_constant(constants, header.sh_addr, name, strlen(name))))
			return false;
	}
	return phases->landmark_count < MAX_LANDMARKS;
}

/* pypy_have_debug_prints starts with all bits set, and the end of each section shifts it back. */
static uint64_t find_log_sections(const struct elf_file *file, Elf *elf,
				  const struct rpython *program)
{
	autoarray address_list globals = {};
	autofree uint8_t *code = xmalloc(LOG_CODE_BYTES);
	uint64_t start, found = 0;
	GElf_Shdr text;

	if (!elf_section_find(elf, ".text", &text))
		return 0;
	start = text.sh_addr + text.sh_size - LOG_CODE_BYTES;
	if (elf_file_read(file, start, code, LOG_CODE_BYTES) < 0)
		return 0;
	pypy_halved_globals(cursor_of(code, LOG_CODE_BYTES), start, &globals);
	address_list_sort(&globals);
	array_each(global, &globals)
		if (rpython_word(program, *global) == UINT64_MAX && TAKE(found, *global))
			return 0;
	return found;
}

void pypy_examine_phases(const struct elf_file *file, Elf *elf, const struct rpython *program,
			 struct interpreter *interpreter)
{
	struct pypy *pypy = &interpreter->build.pypy;

	if (find_landmarks(elf, program, phases_of(interpreter)))
		pypy->log_sections = find_log_sections(file, elf, program);
	if (!pypy->log_sections)
		interpreter_lacks(
			interpreter,
			"[gc], [jit] or phases: the code of its collector or its JIT was not recognised");
}

static enum phase classify(struct interpreter *interpreter, struct span function)
{
	const struct pypy_phases *phases = phases_of(interpreter);
	size_t size = MIN(function.end - function.start, MAX_FUNCTION_BYTES);
	autofree uint8_t *code = xmalloc(size);
	autoarray address_list taken = {};

	if (elf_file_read(interpreter->elf, function.start, code, size) < 0)
		return PHASE_UNKNOWN;
	pypy_addresses_taken(cursor_of(code, size), function.start, &taken);
	for (size_t i = 0; i < phases->landmark_count; i++)
		array_each(address, &taken)
			if (*address == phases->landmarks[i].address)
				return phases->landmarks[i].phase;
	return PHASE_NONE;
}

enum phase pypy_phase_at(struct interpreter *interpreter, uint64_t address)
{
	struct pypy_phases *phases = phases_of(interpreter);
	struct known_function *known = phases->functions.items;
	size_t rank = array_count_up_to(&phases->functions, address);
	struct span function;
	enum phase phase;

	if (rank && address - known[rank - 1].start < known[rank - 1].size)
		return known[rank - 1].phase;
	function = cfi_function(interpreter->cfi, address);
	if (!span_contains(function, address))
		return PHASE_NONE;
	phase = classify(interpreter, function);
	if (phase == PHASE_UNKNOWN)
		return phase;

	if (phases->functions.count == MAX_KNOWN_FUNCTIONS)
		phases->functions.count = 0;
	rank = array_count_up_to(&phases->functions, function.start);
	memmove(known + rank + 1, known + rank,
		(phases->functions.count++ - rank) * sizeof(*known));
	known[rank] = (struct known_function){function.start, function.end - function.start, phase};
	return phase;
}
