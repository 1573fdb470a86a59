#include "runtime/interpreter.h"

#include <string.h>

#include "base/units.h"
#include "elf/section.h"
#include "fingerprint.h"
#include "runtime/runtime.h"

/* An interpreter's types take more data than the first, and its text far less than the second. */
#define LEAST_DATA KIB(128)
#define MOST_TEXT MIB(8)

#define MOST_LAUNCHER_TEXT KIB(32)

/* One pass serves all runtimes, as nearly every file holds none. RUNTIME_COUNT then. */
static enum runtime_kind by_symbols(const struct elf_file *file, unsigned table)
{
	struct elf_lookup symbols[RUNTIME_COUNT][2] = {};

	for (size_t kind = 0; kind < RUNTIME_COUNT; kind++) {
		symbols[kind][0].name = runtimes[kind]->function;
		symbols[kind][1].name = runtimes[kind]->variable ?: runtimes[kind]->function;
	}
	elf_file_lookup(file, table, (struct elf_lookup *)symbols, 2 * (size_t)RUNTIME_COUNT);
	for (size_t kind = 0; kind < RUNTIME_COUNT; kind++)
		if (symbols[kind][0].address && symbols[kind][1].address)
			return kind;
	return RUNTIME_COUNT;
}

static enum runtime_kind by_section(const struct elf_file *file)
{
	cleanup(elf_endp) Elf *elf = elf_file_begin(file);
	GElf_Shdr header;

	for (size_t kind = 0; kind < RUNTIME_COUNT; kind++)
		if (runtimes[kind]->section &&
		    elf_section_find(elf, runtimes[kind]->section, &header))
			return kind;
	return RUNTIME_COUNT;
}

/* The line's end is not in brood's own copy of it. */
static bool has_line(struct cursor text, const char *line)
{
	autofree char *whole = line ? xasprintf("%s\n", line) : NULL;

	return whole && text.left && memmem(text.next, text.left, whole, strlen(whole) + 1);
}

static enum runtime_kind by_message(const struct elf_file *file)
{
	cleanup(elf_endp) Elf *elf = elf_file_begin(file);
	struct cursor text;
	GElf_Shdr header;

	if (!elf_section_find(elf, ".data", &header) || header.sh_size < LEAST_DATA ||
	    elf_section_find(elf, ".symtab", &header))
		return RUNTIME_COUNT;
	text = elf_section_read(elf, ".rodata", MOST_TEXT);
	for (size_t kind = 0; kind < RUNTIME_COUNT; kind++)
		if (has_line(text, runtimes[kind]->message))
			return kind;
	return RUNTIME_COUNT;
}

/* On a JVM or not, its program is a small launcher that knows where the rest would be. */
static bool is_graalpy(const struct elf_file *file)
{
	static const char library[] = "/libpythonvm.so";
	cleanup(elf_endp) Elf *elf = elf_file_begin(file);
	struct cursor text = elf_section_read(elf, ".rodata", MOST_LAUNCHER_TEXT);

	return text.left && memmem(text.next, text.left, library, sizeof(library));
}

static bool take_fingerprint(const struct elf_file *file, struct interpreter *interpreter)
{
	struct words start;
	uint64_t header;

	if (elf_file_header_address(file, &header) < 0 ||
	    elf_file_read(file, header, &start, sizeof(start)) < 0)
		return false;
	interpreter->build.header = header;
	interpreter->fingerprint = hash_words(&start, FINGERPRINT_WORDS);
	return true;
}

struct interpreter *interpreter_identify(const struct elf_file *file)
{
	enum runtime_kind kind = by_symbols(file, SHT_DYNSYM);
	struct interpreter *interpreter;
	bool has_header;

	/* What embeds Python and loads no extension modules needn't export it. */
	if (kind == RUNTIME_COUNT)
		kind = by_section(file);
	if (kind == RUNTIME_COUNT && elf_file_info(file)->is_program)
		kind = by_symbols(file, SHT_SYMTAB);
	if (kind == RUNTIME_COUNT && elf_file_info(file)->is_program)
		kind = by_message(file);
	if (kind == RUNTIME_COUNT && elf_file_info(file)->is_program && is_graalpy(file))
		return interpreter_unreadable("GraalPy", "this implementation is not supported");
	if (kind == RUNTIME_COUNT)
		return NULL;

	interpreter = xcalloc(1, runtimes[kind]->interpreter_size);
	interpreter->runtime = runtimes[kind];
	interpreter->build.kind = kind;
	has_header = take_fingerprint(file, interpreter);
	interpreter->problem = runtimes[kind]->examine(file, interpreter);
	if (elf_file_info(file)->is_32_bit)
		interpreter->problem = "it is a 32-bit build";
	else if (!interpreter->problem && !has_header)
		interpreter->problem = "its ELF header is not loaded with it";
	return interpreter;
}

void interpreter_lacks(struct interpreter *interpreter, const char *what_and_why)
{
	for (size_t i = 0; i < MAX_LACKS && what_and_why; i++)
		if (!interpreter->lacks[i])
			interpreter->lacks[i] = TAKE(what_and_why, NULL);
}

struct interpreter *interpreter_unreadable(const char *name, const char *problem)
{
	struct interpreter *interpreter = xnew(struct interpreter);

	snprintf(interpreter->name, sizeof(interpreter->name), "%s", name);
	interpreter->problem = problem;
	return interpreter;
}

size_t interpreter_size(const struct interpreter *interpreter)
{
	return interpreter->runtime ? interpreter->runtime->interpreter_size : sizeof(*interpreter);
}

bool interpreter_owns(const struct interpreter *interpreter, uint64_t address)
{
	for (size_t i = 0; i < interpreter->host_code_count; i++)
		if (span_contains(interpreter->host_code[i], address))
			return false;
	return true;
}
