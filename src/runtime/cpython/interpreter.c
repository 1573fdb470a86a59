/* Working out from a CPython's file which build it is, and where it keeps what the walker needs. */
#include <semaphore.h>
#include <string.h>

#include "runtime/cpython/host_code.h"
#include "runtime/cpython/machine_code.h"
#include "runtime/cpython/operations.h"

/* A pre-release before this level may have any layout. */
#define RELEASE_CANDIDATE 0xc

enum symbol {
	SYMBOL_HEAD,
	SYMBOL_CODE_TYPE,
	SYMBOL_NONE,
	SYMBOL_RUNTIME,
	SYMBOL_VERSION,
	SYMBOL_LOOP,
	SYMBOL_OLD_LOOP,
	SYMBOL_CURRENT,
	SYMBOL_GET_CURRENT,
	SYMBOL_RELEASE_LOCK,
	SYMBOL_JIT_SHIM,
	SYMBOL_TYPES,
	SYMBOL_MARKS = SYMBOL_TYPES + CPYTHON_TYPE_COUNT,
};

/* Before 3.11 no symbol holds the version, but each added one. The first found decides. */
static const struct {
	const char *symbol;
	struct cpython_version version;
} marks[] = {
	{"PyIter_Send", {3, 10, false}},	{"Py_GenericAliasType", {3, 9, false}},
	{"PyPickleBuffer_Type", {3, 8, false}}, {"PyContext_Type", {3, 7, false}},
	{"PyAsyncGen_Type", {3, 6, false}},	{"PyCoro_Type", {3, 5, false}},
	{"PyMem_RawMalloc", {3, 4, false}},	{"_PyInt_AsInt", {2, 7, false}},
};

struct symbols {
	struct elf_lookup at[SYMBOL_MARKS + ARRAY_SIZE(marks)];
};

/* The start of _Py_DebugOffsets, which is the same in every version that has it. */
struct debug_offsets {
	char cookie[8];
	uint64_t version;
	uint64_t free_threaded;
};

static struct symbols find_symbols(const struct elf_file *file)
{
	struct symbols symbols = {{
		[SYMBOL_HEAD] = {.name = "PyInterpreterState_Head"},
		[SYMBOL_CODE_TYPE] = {.name = "PyCode_Type"},
		[SYMBOL_NONE] = {.name = "_Py_NoneStruct"},
		[SYMBOL_RUNTIME] = {.name = "_PyRuntime"},
		[SYMBOL_VERSION] = {.name = "Py_Version"},
		[SYMBOL_LOOP] = {.name = "_PyEval_EvalFrameDefault"},
		[SYMBOL_OLD_LOOP] = {.name = "PyEval_EvalFrameEx"},
		[SYMBOL_CURRENT] = {.name = "_PyThreadState_Current"},
		[SYMBOL_GET_CURRENT] = {.name = "_PyThreadState_UncheckedGet"},
		[SYMBOL_RELEASE_LOCK] = {.name = "PyEval_ReleaseLock"},
		[SYMBOL_JIT_SHIM] = {.name = "_PyJIT_Entry"},
		[SYMBOL_TYPES + CPYTHON_CELL] = {.name = "PyCell_Type"},
		[SYMBOL_TYPES + CPYTHON_COROUTINE] = {.name = "PyCoro_Type"},
		[SYMBOL_TYPES + CPYTHON_FUNCTION] = {.name = "PyFunction_Type"},
		[SYMBOL_TYPES + CPYTHON_MEMBER] = {.name = "PyMemberDescr_Type"},
	}};

	for (size_t i = 0; i < ARRAY_SIZE(marks); i++)
		symbols.at[SYMBOL_MARKS + i].name = marks[i].symbol;

	elf_file_lookup(file, SHT_DYNSYM, symbols.at, ARRAY_SIZE(symbols.at));
	if (!symbols.at[SYMBOL_HEAD].address || !symbols.at[SYMBOL_CODE_TYPE].address)
		elf_file_lookup(file, SHT_SYMTAB, symbols.at, ARRAY_SIZE(symbols.at));
	return symbols;
}

/* Names the interpreter, and says whether it is a proper release. */
static bool read_version(const struct elf_file *file, const struct symbols *symbols,
			 struct interpreter *interpreter, struct cpython_version *version)
{
	uint64_t hex_at = symbols->at[SYMBOL_VERSION].address;
	struct debug_offsets offsets;
	uint32_t hex;

	if (!hex_at || elf_file_read(file, hex_at, &hex, sizeof(hex)) < 0) {
		snprintf(interpreter->name, sizeof(interpreter->name), "an old CPython");
		for (size_t i = ARRAY_SIZE(marks); i-- > 0;)
			if (symbols->at[SYMBOL_MARKS + i].address)
				*version = marks[i].version;
		if (version->major)
			snprintf(interpreter->name, sizeof(interpreter->name), "CPython %u.%u",
				 version->major, version->minor);
		return true;
	}

	version->major = hex >> 24;
	version->minor = hex >> 16 & 0xff;
	version->free_threaded = elf_file_read(file, symbols->at[SYMBOL_RUNTIME].address, &offsets,
					       sizeof(offsets)) == 0 &&
				 memcmp(offsets.cookie, "xdebugpy", sizeof(offsets.cookie)) == 0 &&
				 offsets.free_threaded;
	snprintf(interpreter->name, sizeof(interpreter->name), "CPython %u.%u.%u%s", version->major,
		 version->minor, hex >> 8 & 0xff, version->free_threaded ? " (free-threaded)" : "");
	return (hex >> 4 & 0xf) >= RELEASE_CANDIDATE;
}

static uint64_t runtime_field(const struct symbols *symbols, uint16_t field)
{
	uint64_t runtime = symbols->at[SYMBOL_RUNTIME].address;

	return runtime && field != CPYTHON_ABSENT ? runtime + field : 0;
}

/* A library's way to its list of interpreters starts at its slot for _PyRuntime, if it has one. */
static void find_runtime_slot(const struct elf_file *file, const struct symbols *symbols,
			      struct cpython *cpython)
{
	const struct elf_lookup *runtime = &symbols->at[SYMBOL_RUNTIME];
	uint64_t slot, unrelocated;

	if (!runtime->address || elf_file_info(file)->is_program)
		return;
	slot = cpython_loaded_global(file, &symbols->at[SYMBOL_HEAD]);
	if (slot && slot - runtime->address >= runtime->size &&
	    elf_file_read(file, slot, &unrelocated, sizeof(unrelocated)) == 0) {
		cpython->runtime = runtime->address;
		cpython->runtime_slot = slot;
	}
}

/* From 3.12 each interpreter points to its GIL, and each thread notes whether it holds it. */
static void find_gil(const struct elf_file *file, const struct symbols *symbols,
		     struct cpython_version version, struct cpython *cpython)
{
	const struct cpython_layout *layout = &cpython->layout;
	uint64_t current = runtime_field(symbols, layout->runtime_current);

	if (version.major == 2) {
		cpython->gil = cpython_loaded_global(file, &symbols->at[SYMBOL_RELEASE_LOCK]);
		cpython->gil_is_pointer = true;
		cpython->gil_size = sizeof(sem_t);
	} else if (layout->gil_size == CPYTHON_ABSENT) {
		/* 3.6 keeps it in static variables, and no other lock. */
		cpython->gil = cpython->header;
		cpython->gil_size = (uint32_t)(elf_file_info(file)->end - cpython->header);
	} else {
		cpython->gil = runtime_field(symbols, layout->runtime_gil);
		cpython->gil_size = layout->gil_size;
	}

	/* It moved between releases of 3.7 and 3.8, so the code that reads it has the last word. */
	if (current) {
		uint64_t loaded = cpython_loaded_global(file, &symbols->at[SYMBOL_GET_CURRENT]);
		const struct elf_lookup *runtime = &symbols->at[SYMBOL_RUNTIME];

		current = loaded - runtime->address < runtime->size ? loaded : current;
	}
	cpython->current = current ?: symbols->at[SYMBOL_CURRENT].address;
}

static void find_loop(const struct elf_file *file, const struct symbols *symbols,
		      struct cpython_interpreter *interpreter)
{
	const struct elf_lookup *loop =
		&symbols->at[symbols->at[SYMBOL_LOOP].address ? SYMBOL_LOOP : SYMBOL_OLD_LOOP];

	interpreter->counts_loops = true;
	interpreter->loop = (struct span){loop->address, loop->address + loop->size};
	interpreter->in_cold_loop = cpython_cold_part(file, loop);
}

static void find_jit(const struct symbols *symbols, struct cpython_version version,
		     struct cpython_interpreter *interpreter)
{
	const struct elf_lookup *shim = &symbols->at[SYMBOL_JIT_SHIM];

	interpreter->has_trampolines = version.major == 3 && version.minor >= 12;
	interpreter->may_have_jit = version.major == 3 && version.minor >= 13;
	interpreter->jit_shim = (struct span){shim->address, shim->address + shim->size};
}

const char *cpython_examine(const struct elf_file *file, struct interpreter *common)
{
	struct cpython_interpreter *interpreter = (struct cpython_interpreter *)common;
	struct cpython *cpython = &common->build.cpython;
	struct symbols symbols = find_symbols(file);
	struct cpython_version version = {};
	const char *problem;

	if (!symbols.at[SYMBOL_HEAD].address || !symbols.at[SYMBOL_CODE_TYPE].address) {
		snprintf(common->name, sizeof(common->name), "CPython");
		return "its symbols have been stripped";
	}
	if (!read_version(file, &symbols, common, &version))
		return "it is an alpha or beta release";
	cpython->code_type = symbols.at[SYMBOL_CODE_TYPE].address;
	cpython->none = symbols.at[SYMBOL_NONE].address;
	problem = cpython_build_find(file, version, symbols.at[SYMBOL_RUNTIME].address,
				     cpython->code_type, &interpreter->build);
	if (problem)
		return problem;

	cpython->layout = interpreter->build.layout;
	cpython->objects = interpreter->build.objects;
	for (enum cpython_type type = 0; type < CPYTHON_TYPE_COUNT; type++)
		cpython->types[type] = symbols.at[SYMBOL_TYPES + type].address;
	cpython->interpreters = runtime_field(&symbols, cpython->layout.runtime_interpreters)
					?: cpython_loaded_global(file, &symbols.at[SYMBOL_HEAD]);
	if (!cpython->interpreters)
		return "its list of interpreters was not found";
	find_runtime_slot(file, &symbols, cpython);
	find_gil(file, &symbols, version, cpython);
	if (cpython->layout.frame_lasti_unit)
		find_loop(file, &symbols, interpreter);
	find_jit(&symbols, version, interpreter);
	cpython_find_host_code(file, interpreter);
	return NULL;
}
