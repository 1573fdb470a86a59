/*
 * A linker keeps the order of its inputs, after it has moved the cold and the hot code of all of
 * them to the front. So CPython lies in a few long runs. Its global functions mark those, also in a
 * stripped file, and any other global function marks a run of the host's. What lies between two
 * runs is told by who refers to it, and by the object file that it came from.
 */
#include "runtime/cpython/host_code.h"

#include <string.h>
#include <sys/param.h>

#include "base/interner.h"
#include "base/text.h"
#include "base/units.h"
#include "elf/section.h"
#include "elf/symtab.h"
#include "native/unwind/frame_table.h"
#include "runtime/cpython/machine_code.h"

#define MAX_TABLE_SIZE MIB(512)
#define MAX_SEARCHED KIB(64) /* of a run's code, for what it refers to */

enum owner {
	OWNER_UNKNOWN,
	OWNER_HOST,
	OWNER_CPYTHON,
};

struct run {
	struct span span;
	enum owner owner;
};

typedef ARRAY(struct run) run_list;

static uint64_t find_main(const struct elf_file *file, struct span text)
{
	struct elf_lookup main = {.name = "main"};
	uint64_t started = cpython_started_function(file);

	if (span_contains(text, started))
		return started;
	elf_file_lookup(file, SHT_SYMTAB, &main, 1);
	return main.address;
}

/* python's main() only hands over to a function, which may have been inlined in it. */
static bool is_python_itself(const struct elf_file *file, struct cpython_version version,
			     uint64_t main)
{
	struct elf_lookup at[] = {{.name = "main"},
				  {.name = "Py_Main"},
				  {.name = "_Py_UnixMain"},
				  {.name = "Py_BytesMain"}};
	uint64_t first = cpython_next_target(file, &(uint64_t){main});

	elf_file_lookup(file, SHT_DYNSYM, at, ARRAY_SIZE(at));
	for (size_t i = 1; i < ARRAY_SIZE(at); i++)
		if (at[i].address && first &&
		    (first == at[i].address ||
		     first == cpython_next_target(file, &(uint64_t){at[i].address})))
			return true;

	/* Up to 3.6 it decodes the arguments first. */
	for (uint64_t next = main;
	     version.major == 3 && version.minor < 7 && first && next - main < at[0].size;)
		if ((first = cpython_next_target(file, &next)) == at[1].address)
			return true;
	return false;
}

static bool is_libpython(Elf *elf)
{
	struct cursor entries = elf_section_read(elf, ".dynamic", MAX_TABLE_SIZE);
	struct cursor strings = elf_section_read(elf, ".dynstr", MAX_TABLE_SIZE);
	const size_t length = strlen("libpython");
	Elf64_Dyn entry;

	while (cursor_read(&entries, &entry, sizeof(entry)))
		if (entry.d_tag == DT_SONAME && entry.d_un.d_val < strings.left)
			return strings.left - entry.d_un.d_val > length &&
			       memcmp(strings.next + entry.d_un.d_val, "libpython", length) == 0;
	return false;
}

/* A name's family is its start: `PyList` for PyList_New and _PyList_Extend. */
static size_t family_length(const char *name)
{
	return strcspn(name, "_");
}

/*
 * A host names functions `PyInit_shop` and `PyShop_Open` too. CPython's own families also have
 * private members.
 */
static enum owner owner_of(const char *name, const struct interner *families, unsigned major)
{
	const char *bare = name + strspn(name, "_");

	/* Nuitka has its own. */
	if (strcmp(name, "Py_Main") == 0 || strcmp(name, "Py_GetArgcArgv") == 0)
		return OWNER_UNKNOWN;
	if (text_after(bare, "Py"))
		return interner_find(families, bare, family_length(bare), &(uint32_t){0})
			       ? OWNER_CPYTHON
			       : OWNER_UNKNOWN;
	if (text_after(bare, "jit_debug_") ||
	    (major == 2 && (text_after(name, "init") || text_after(name, "asdl_"))))
		return OWNER_UNKNOWN;
	return OWNER_HOST;
}

static struct span span_of(const Elf64_Sym *symbol)
{
	return (struct span){symbol->st_value, symbol->st_value + symbol->st_size};
}

/* Hidden functions are left out, since CPython's have all sorts of names. */
static void add_global_marks(run_list *marks, struct elf_symbols table, unsigned major)
{
	cleanup(interner_clear) struct interner families = {};
	struct elf_symbols ahead = table;
	const char *name;
	Elf64_Sym symbol;

	while ((name = elf_symbols_next(&ahead, &symbol)))
		if (text_after(name, "_Py"))
			interner_add(&families, name + 1, family_length(name + 1));

	while ((name = elf_symbols_next(&table, &symbol))) {
		bool is_global = ELF64_ST_BIND(symbol.st_info) != STB_LOCAL &&
				 ELF64_ST_VISIBILITY(symbol.st_other) != STV_HIDDEN;
		struct run mark = {.span = span_of(&symbol)};

		if (ELF64_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_shndx != SHN_UNDEF &&
		    is_global && (mark.owner = owner_of(name, &families, major)))
			array_push(marks, mark);
	}
}

/*
 * Each run reaches from its first mark to the end of its last. None leads from the front into the
 * ordinary code, since CPython's constructors and hot functions there may all be static.
 */
static void join_marks(run_list *runs, struct span text, struct span ordinary)
{
	size_t count = 0;

	array_sort(runs, address_compare);
	array_each(mark, runs) {
		struct run *last = count ? &runs->items[count - 1] : NULL;

		if (!span_contains(text, mark->span.start))
			continue;
		if (last && ((last->owner == mark->owner && mark->span.start != ordinary.start) ||
			     mark->span.start < last->span.end))
			last->span.end = MAX(last->span.end, mark->span.end);
		else
			runs->items[count++] = *mark;
	}
	runs->count = count;
}

/* Neither side can refer to the other's static functions. What is found may refer to more. */
static void extend_backwards(const struct elf_file *file, run_list *runs, struct span text)
{
	uint64_t earliest = text.start;

	array_each(run, runs) {
		uint64_t mark = run->span.start;
		struct span code = {mark, MIN(run->span.end, mark + MAX_SEARCHED)};

		while (code.start < code.end && mark - code.start < MAX_SEARCHED) {
			code = (struct span){
				cpython_first_referred(file, code,
						       (struct span){earliest, code.start}),
				code.start};
			run->span.start = code.start;
		}
		earliest = run->span.end;
	}
}

/* The rest goes with the run before it. But in front, nearly all is CPython's. */
static void keep_host_code(const run_list *runs, struct span ordinary,
			   struct interpreter *interpreter)
{
	interpreter->host_code_count = 0;
	array_each(run, runs) {
		struct span code = run->span;

		if (code.end > ordinary.start)
			code.end = run + 1 < runs->items + runs->count ? run[1].span.start
								       : ordinary.end;
		if (run->owner == OWNER_HOST && interpreter->host_code_count < MAX_HOST_SPANS)
			interpreter->host_code[interpreter->host_code_count++] = code;
	}
}

static bool is_amid_cpython(const run_list *runs, uint64_t address)
{
	size_t count = array_count_up_to(runs, address);

	return count && runs->items[count - 1].owner == OWNER_CPYTHON &&
	       address < runs->items[count - 1].span.end;
}

/* The static functions of one object file. The last is the least likely to have been moved. */
static enum owner owner_of_object(const run_list *object, const run_list *runs,
				  const struct interpreter *so_far)
{
	uint64_t last = 0;

	array_each(function, object) {
		if (is_amid_cpython(runs, function->span.start))
			return OWNER_CPYTHON;
		last = MAX(last, function->span.start);
	}
	return interpreter_owns(so_far, last) ? OWNER_CPYTHON : OWNER_HOST;
}

static void add_static_marks(run_list *runs, struct elf_symbols table,
			     const struct interpreter *so_far)
{
	autoarray run_list marks = {}, object = {};
	bool in_object = false;
	const char *name;
	Elf64_Sym symbol;

	do {
		name = elf_symbols_next(&table, &symbol);
		if (!name || ELF64_ST_TYPE(symbol.st_info) == STT_FILE) {
			enum owner owner = owner_of_object(&object, runs, so_far);

			array_each(function, &object)
				array_push(&marks, (struct run){function->span, owner});
			object.count = 0;
			in_object = name && *name;
		} else if (in_object && symbol.st_info == ELF64_ST_INFO(STB_LOCAL, STT_FUNC)) {
			array_push(&object, (struct run){.span = span_of(&symbol)});
		}
	} while (name);
	array_each(mark, &marks)
		array_push(runs, *mark);
}

static struct span function_at(const struct elf_file *file, uint64_t address)
{
	struct frame_table *table = frame_table_new(file, false);
	struct fde fde;
	bool found = frame_table_find(table, address, &fde);

	frame_table_free(table);
	return (struct span){address, found ? fde.end : address + 1};
}

/* The compiler's own start-up code, which has the first destructor, is linked before the host's. */
static uint64_t first_destructor(Elf *elf)
{
	struct cursor destructors = elf_section_read(elf, ".fini_array", MAX_TABLE_SIZE);
	uint64_t first = 0;

	cursor_read(&destructors, &first, sizeof(first));
	return first;
}

static void divide(const struct elf_file *file, Elf *elf, struct span text, uint64_t main,
		   struct cpython_interpreter *interpreter)
{
	struct elf_symbols table = elf_symbols_of(elf, SHT_SYMTAB, MAX_TABLE_SIZE);
	struct span ordinary = {main ? elf_file_info(file)->entry : first_destructor(elf),
				text.end};
	unsigned major = interpreter->build.version.major;
	autoarray run_list runs = {};
	bool has_cpython = false;

	add_global_marks(&runs, table, major);
	add_global_marks(&runs, elf_symbols_of(elf, SHT_DYNSYM, MAX_TABLE_SIZE), major);
	array_each(mark, &runs)
		has_cpython |= mark->owner == OWNER_CPYTHON;
	if (!has_cpython)
		return;
	array_push(&runs, (struct run){function_at(file, main), OWNER_HOST});
	array_push(&runs, (struct run){{ordinary.start, ordinary.start + 1}, OWNER_HOST});
	join_marks(&runs, text, ordinary);
	extend_backwards(file, &runs, text);
	keep_host_code(&runs, ordinary, &interpreter->common);

	add_static_marks(&runs, table, &interpreter->common);
	join_marks(&runs, text, ordinary);
	keep_host_code(&runs, ordinary, &interpreter->common);
}

void cpython_find_host_code(const struct elf_file *file, struct cpython_interpreter *interpreter)
{
	bool is_program = elf_file_info(file)->is_program;
	cleanup(elf_endp) Elf *elf = elf_file_begin(file);
	GElf_Shdr section;
	struct span text;
	uint64_t main;

	if (!elf_section_find(elf, ".text", &section) || (!is_program && is_libpython(elf)))
		return;
	text = (struct span){section.sh_addr, section.sh_addr + section.sh_size};
	main = find_main(file, text);
	if (main ? !is_python_itself(file, interpreter->build.version, main) : !is_program)
		divide(file, elf, text, main, interpreter);
}
