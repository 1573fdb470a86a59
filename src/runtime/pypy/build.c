/* Working out from a PyPy's own file what the walker needs to know, and checking it. */
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "base/units.h"
#include "elf/section.h"
#include "runtime/pypy/frame_layout.h"
#include "runtime/pypy/machine_code.h"
#include "runtime/pypy/operations.h"
#include "runtime/pypy/queries.h"
#include "runtime/pypy/resume_layout.h"
#include "runtime/pypy/rpython.h"
#include "runtime/pypy/virtualizable.h"

#define MAX_DATA_BYTES MIB(128)
#define MAX_THREAD_BYTES 256
#define MAX_FIRST_LINE 1000000
#define SKIP_LIST_HEAD_BYTES 80

/* The code map is written in C, and is linked after all that was translated. */
#define RUNTIME_CODE_BYTES MIB(1)
#define VMPROF_CODE_BYTES KIB(16)

static void read_name(const struct rpython *program, struct interpreter *interpreter)
{
	static const char mark[] = ")\n[PyPy ";
	const char *found = memmem(program->data.next, program->data.left, mark, strlen(mark));
	char version[16] = "";

	if (found && found + strlen(mark) + sizeof(version) <=
			     (const char *)program->data.next + program->data.left)
		memcpy(version, found + strlen(mark), sizeof(version) - 1);
	version[strspn(version, "0123456789.")] = '\0';
	if (*version)
		snprintf(interpreter->name, sizeof(interpreter->name), "PyPy %s", version);
}

/* The listing gives only the order of fields, so the sizes that follow must be the collector's. */
static bool read_code_layout(const struct rpython *program, struct pypy *pypy)
{
	struct rpython_type base, code, string;

	if (!rpython_find_type(program, "pypy.interpreter.eval.Code", &base) ||
	    !rpython_find_type(program, "pypy.interpreter.pycode.PyCode", &code) ||
	    !rpython_find_type(program, "rpy_string", &string) ||
	    rpython_field(&base, WORD, NULL) != base.size ||
	    rpython_field(&code, base.size, NULL) != code.size)
		return false;

	pypy->code_type = code.id;
	pypy->string_type = string.id;
	pypy->code_name = rpython_field(&base, WORD, "inst_co_name");
	pypy->code_hidden = rpython_field(&base, WORD, "inst_hidden_applevel");
	pypy->code_id = rpython_field(&code, base.size, "inst__vmprof_unique_id");
	pypy->code_file = rpython_field(&code, base.size, "inst_co_filename");
	pypy->code_first_line = rpython_field(&code, base.size, "inst_co_firstlineno");
	pypy->code_flags = rpython_field(&code, base.size, "inst_co_flags");
	return pypy->code_name && pypy->code_hidden && pypy->code_id && pypy->code_file &&
	       pypy->code_first_line && pypy->code_flags;
}

static bool is_sound_code(const struct rpython *program, const struct pypy *pypy, uint64_t code)
{
	return rpython_is_a(program, code, pypy->code_type) &&
	       rpython_is_a(program, rpython_word(program, code + pypy->code_name),
			    pypy->string_type) &&
	       rpython_is_a(program, rpython_word(program, code + pypy->code_file),
			    pypy->string_type) &&
	       rpython_word(program, code + pypy->code_first_line) < MAX_FIRST_LINE &&
	       (uint8_t)rpython_word(program, code + pypy->code_hidden) <= 1;
}

/* Reads the hundreds of code objects in the file as the walker would, which tests every offset. */
static bool list_built_in(const struct rpython *program, struct pypy_interpreter *interpreter)
{
	struct pypy *pypy = &interpreter->common.build.pypy;
	uint64_t slots = rpython_word(program, pypy->registry + pypy->registry_slots);
	uint64_t count = rpython_word(program, slots + RPYTHON_ARRAY_LENGTH);

	memset(interpreter->built_in, 0, sizeof(interpreter->built_in));
	pypy->last_built_in = 0;
	for (uint64_t i = 0; i < MIN(count, 2 * ARRAY_SIZE(interpreter->built_in)); i++) {
		uint64_t weak = rpython_word(program, slots + RPYTHON_ARRAY_ITEMS + i * WORD);
		uint64_t code = rpython_word(program, weak + RPYTHON_WEAK_TARGET);
		uint64_t id = rpython_word(program, code + pypy->code_id),
			 index = id / PYPY_ID_STEP;

		if (!code)
			continue;
		if (!is_sound_code(program, pypy, code) || !id || id % PYPY_ID_STEP ||
		    index >= ARRAY_SIZE(interpreter->built_in) || interpreter->built_in[index])
			return false;
		interpreter->built_in[index] = (uint32_t)code;
		pypy->last_built_in = MAX(pypy->last_built_in, id);
	}
	return pypy->last_built_in;
}

static bool find_registry(const struct rpython *program, struct pypy_interpreter *interpreter)
{
	struct pypy *pypy = &interpreter->common.build.pypy;
	struct rpython_type type;

	if (!rpython_find_type(program, "rpython.rlib.rvmprof.rvmprof.WeakCodeObjectList", &type) ||
	    rpython_field(&type, WORD, NULL) != type.size)
		return false;
	pypy->registry_slots = rpython_field(&type, WORD, "inst_handles");
	pypy->registry_free = rpython_field(&type, WORD, "inst_free_list");
	if (!pypy->registry_slots || !pypy->registry_free)
		return false;

	/* There is one such object, but a few other words may look like its type. */
	for (int tries = 0; tries < 64; tries++) {
		pypy->registry = rpython_next_object(program, type.id, pypy->registry);
		if (!pypy->registry || list_built_in(program, interpreter))
			return pypy->registry;
	}
	return false;
}

static bool in_section(const GElf_Shdr *section, uint64_t address, uint64_t size)
{
	return address - section->sh_addr < section->sh_size &&
	       size <= section->sh_addr + section->sh_size - address;
}

/* The section without contents, .bss or .tbss, that has these flags. */
static GElf_Shdr zeroed_section(Elf *elf, uint64_t flags)
{
	GElf_Shdr header;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
		if (gelf_getshdr(section, &header) && header.sh_type == SHT_NOBITS &&
		    header.sh_flags == flags)
			return header;
	return (GElf_Shdr){};
}

/* Since 7.3.1 it holds its holder's ident, which is thread-local. */
static bool find_gil(const struct elf_file *file, Elf *elf, const struct elf_lookup *start,
		     struct pypy *pypy)
{
	GElf_Shdr bss = zeroed_section(elf, SHF_ALLOC | SHF_WRITE);
	struct field_swap lock = pypy_field_swap(file, start);

	pypy->gil = lock.global;
	pypy->thread_id = lock.field;
	return in_section(&bss, pypy->gil, WORD) && pypy->thread_id > RPYTHON_THREAD_NEXT;
}

/*
 * vmprof's own code, which lies around that function, reads its field. Where a compiler has hidden
 * that, the field is the last word: one struct is all that is thread-local, sorted by name.
 */
static bool find_threads(const struct elf_file *file, Elf *elf, const struct rpython *program,
			 const struct elf_lookup *vmprof, struct pypy *pypy)
{
	GElf_Shdr locals = zeroed_section(elf, SHF_ALLOC | SHF_WRITE | SHF_TLS);
	uint16_t field = pypy_guarded_field(file, vmprof->address - VMPROF_CODE_BYTES / 2,
					    VMPROF_CODE_BYTES, RPYTHON_THREAD_READY);

	pypy->thread_stack = field > pypy->thread_id ? field : (uint16_t)(locals.sh_size - WORD);
	pypy->threads = rpython_find_threads(program);
	return pypy->threads && pypy->thread_id < pypy->thread_stack &&
	       pypy->thread_stack < MIN(locals.sh_size, MAX_THREAD_BYTES);
}

static bool find_codemap(const struct elf_file *file, Elf *elf, struct pypy *pypy)
{
	GElf_Shdr text, bss = zeroed_section(elf, SHF_ALLOC | SHF_WRITE);
	uint64_t size;

	if (!elf_section_find(elf, ".text", &text))
		return false;
	size = MIN(text.sh_size, RUNTIME_CODE_BYTES);
	pypy->codemap = pypy_skip_list(file, text.sh_addr + text.sh_size - size, size, bss.sh_addr);
	return in_section(&bss, pypy->codemap, SKIP_LIST_HEAD_BYTES);
}

/* Returns what the build has to do without, if anything. */
static const char *find_lines(const struct elf_file *file, Elf *elf, const struct rpython *program,
			      struct interpreter *interpreter)
{
	struct pypy *pypy = &interpreter->build.pypy;

	if (!pypy_find_frames(file, elf, program, (struct pypy_interpreter *)interpreter))
		return "lines: its frames or line tables are of an unknown kind";
	if (pypy->resume.virtual_type)
		pypy->resume.own_instruction = pypy_find_own_instruction(program, &pypy->frames);
	return pypy->resume.own_instruction
		       ? NULL
		       : "lines in compiled code: its JIT's record of a frame is of an unknown kind";
}

const char *pypy_examine(const struct elf_file *file, struct interpreter *interpreter)
{
	cleanup(elf_endp) Elf *elf = elf_file_begin(file);
	cleanup(rpython_clear) struct rpython program = {};
	struct pypy *pypy = &interpreter->build.pypy;
	struct elf_lookup functions[] = {{.name = "rpython_startup_code"},
					 {.name = "vmprof_enter_signal"}};
	GElf_Shdr header;
	Elf_Scn *data = elf ? elf_section_find(elf, ".data", &header) : NULL;

	snprintf(interpreter->name, sizeof(interpreter->name), "PyPy");
	if (data && header.sh_addr < UINT32_MAX - MAX_DATA_BYTES)
		program = (struct rpython){.data = elf_section_bytes(data, MAX_DATA_BYTES),
					   .address = header.sh_addr};
	if (!program.data.left)
		return "its data section is missing, or larger than 128 MiB";
	read_name(&program, interpreter);
	pypy->end = elf_file_info(file)->end;
	pypy->built_in_base = interpreter->fingerprint;

	if (!rpython_read_types(&program))
		return "its list of types was not found";
	if (!read_code_layout(&program, pypy))
		return "its code objects lack vmprof's ids, or are not laid out as it lists them";
	if (!find_registry(&program, (struct pypy_interpreter *)interpreter))
		return "its list of code objects was not found";

	elf_file_lookup(file, SHT_DYNSYM, functions, ARRAY_SIZE(functions));
	if (!find_gil(file, elf, &functions[0], pypy))
		return "its GIL was not found, or is of the kind before PyPy 7.3.1";
	if (!find_threads(file, elf, &program, &functions[1], pypy))
		return "its thread-local variables were not found";
	if (!find_codemap(file, elf, pypy))
		return "its map of JIT-compiled code was not found";
	if (!pypy_find_resume_layout(&program, pypy))
		return "its JIT's guards are of an unknown kind";
	interpreter_lacks(interpreter, find_lines(file, elf, &program, interpreter));
	pypy_examine_phases(file, elf, &program, interpreter);
	pypy_examine_heap(&program, interpreter);
	return NULL;
}
