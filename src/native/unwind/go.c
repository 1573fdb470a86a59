#include "native/unwind/go.h"

#include <string.h>

#include "base/units.h"
#include "elf/section.h"
#include "native/unwind/arch.h"
#include "native/unwind/encoding.h"

#define MAGIC_GO_1_18 0xfffffff0
#define MAGIC_GO_1_20 0xfffffff1
#define MODULE_TEXT_OFFSET 176 /* of `text` in runtime.moduledata */
#define MAX_PROGRAM_SIZE KIB(4)

#define FLAG_TOP_FRAME 1 /* goexit, mstart, rt0_go, sigtramp */
#define FLAG_WRITES_SP 2 /* systemstack, morestack, mcall, calls to C and to the vDSO */

/* runtime.pcHeader */
struct header {
	uint32_t magic;
	uint8_t padding[2], instruction_size, pointer_size;
	uint64_t count, file_count, text;
	uint64_t names, units, files, programs, functions; /* offsets from the header */
};

/* runtime.functab */
struct row {
	uint32_t start, record;
};

/* runtime._func */
struct record {
	uint32_t start, name, arguments, defer_return, frame_sizes, files, lines, data_count, unit;
	uint32_t first_line; /* from 1.20 */
	uint8_t id, flags;
};

static bool read_table(const struct go_table *table, uint64_t address, void *out, size_t size)
{
	return elf_file_read(table->file, address, out, size) == 0;
}

struct go_table go_table_of(const struct elf_file *file)
{
	struct go_table table = {.file = file};
	GElf_Shdr section, module;
	struct header header;

	if (!(elf_file_section(file, ".gopclntab", &section, NULL) ||
	      elf_file_section(file, ".data.rel.ro.gopclntab", &section, NULL)) ||
	    !read_table(&table, section.sh_addr, &header, sizeof(header)) ||
	    (header.magic != MAGIC_GO_1_18 && header.magic != MAGIC_GO_1_20))
		return table;

	/* Go 1.26 leaves it out of the header. */
	if (!header.text && elf_file_section(file, ".go.module", &module, NULL))
		read_table(&table, module.sh_addr + MODULE_TEXT_OFFSET, &header.text,
			   sizeof(header.text));

	table.count = header.text && header.count <= UINT32_MAX ? header.count : 0;
	table.has_first_lines = header.magic == MAGIC_GO_1_20;
	table.instruction_size = header.instruction_size;
	table.text = header.text;
	table.names = section.sh_addr + header.names;
	table.programs = section.sh_addr + header.programs;
	table.functions = section.sh_addr + header.functions;
	return table;
}

static bool read_function(const struct go_table *table, const struct row rows[static 2],
			  struct go_function *function)
{
	struct record record;

	if (!read_table(table, table->functions + rows[0].record, &record, sizeof(record)) ||
	    record.start != rows[0].start)
		return false;
	*function = (struct go_function){
		.start = table->text + rows[0].start,
		.end = table->text + rows[1].start,
		.name = record.name,
		.frame_sizes = record.frame_sizes,
		.flags = table->has_first_lines ? record.flags : record.first_line >> 8,
	};
	return true;
}

bool go_table_find(const struct go_table *table, uint64_t address, struct go_function *function)
{
	uint64_t low = 0, high = table->count;
	struct row rows[2]; /* a last row marks the end of the last function */

	while (low < high) {
		uint64_t middle = low + (high - low) / 2;

		if (!read_table(table, table->functions + middle * sizeof(*rows), rows,
				sizeof(rows)))
			return false;
		if (address < table->text + rows[0].start)
			high = middle;
		else if (address >= table->text + rows[1].start)
			low = middle + 1;
		else
			return read_function(table, rows, function);
	}
	return false;
}

void go_table_list_starts(const struct go_table *table, address_list *starts)
{
	struct row row;

	for (uint64_t i = 0; i < table->count; i++) {
		if (!read_table(table, table->functions + i * sizeof(row), &row, sizeof(row)))
			return;
		array_push(starts, table->text + row.start);
	}
}

/* The program is pairs of a change in the size and the length of the code that it holds for. */
static bool frame_size(const struct go_table *table, const struct go_function *function,
		       uint64_t address, int32_t *size)
{
	uint8_t bytes[MAX_PROGRAM_SIZE];
	size_t count = elf_file_read_some(table->file, table->programs + function->frame_sizes,
					  bytes, sizeof(bytes));
	struct cursor program = cursor_of(bytes, function->frame_sizes ? count : 0);
	uint64_t value = UINT64_MAX, end = function->start, change, length;

	while (cursor_uleb128(&program, &change) && change && cursor_uleb128(&program, &length)) {
		value += (change >> 1) ^ -(change & 1);
		end += length * table->instruction_size;
		if (address < end) {
			*size = (int32_t)value;
			return value <= INT32_MAX;
		}
	}
	return false;
}

/* The runtime's signal handler makes it look as if the interrupted code had called these. */
static bool is_injected(const struct go_table *table, const struct go_function *function)
{
	char name[32] = "";

	elf_file_read_some(table->file, table->names + function->name, name, sizeof(name) - 1);
	return strcmp(name, "runtime.asyncPreempt") == 0 || strcmp(name, "runtime.sigpanic") == 0;
}

bool go_function_rule(const struct go_table *table, const struct go_function *function,
		      uint64_t address, struct rule *rule)
{
	int32_t size;

	if (function->flags & FLAG_TOP_FRAME) {
		*rule = (struct rule){.kind = RULE_ROOT};
	} else if (function->flags & FLAG_WRITES_SP) {
		/* The frame's size says nothing here. Whether sp comes back shows in the code. */
		*rule = (struct rule){.kind = RULE_NONE, .may_be_root = true};
	} else if (frame_size(table, function, address, &size)) {
		*rule = arch_go_rule(size, is_injected(table, function));
	} else {
		return false;
	}
	return true;
}
