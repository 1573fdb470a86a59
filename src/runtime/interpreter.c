#include "runtime/interpreter.h"

#include "elf/section.h"
#include "fingerprint.h"
#include "runtime/runtime.h"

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

bool interpreter_owns(const struct interpreter *interpreter, uint64_t address)
{
	for (size_t i = 0; i < interpreter->host_code_count; i++)
		if (span_contains(interpreter->host_code[i], address))
			return false;
	return true;
}
