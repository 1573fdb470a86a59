#include "native/unwind/frame_table.h"

#include <dwarf.h>

#include "base/units.h"
#include "elf/section.h"

#define MAX_CIE_SIZE 256 /* small, since indexing reads a CIE for every FDE */
#define MAX_FDE_SIZE KIB(256)

/* How .eh_frame_hdr starts, in the one form that linkers write. */
struct linker_index {
	uint8_t version, section_encoding, count_encoding, row_encoding;
	int32_t section;
	uint32_t count;
};

struct row {
	uint64_t start; /* of the function */
	uint64_t entry; /* the address of its FDE */
};

typedef ARRAY(uint8_t) entry_buffer;

struct frame_table {
	const struct elf_file *file;
	bool is_debug;
	size_t count;

	uint64_t index_address; /* of the linker's index, if there is one; or else: */
	struct message section;
	uint64_t section_address;
	ARRAY(struct row) rows;

	entry_buffer fde, cie;
};

static bool read_bytes(const struct frame_table *table, uint64_t address, void *out, size_t size)
{
	struct cursor section = message_cursor(&table->section);

	if (table->index_address)
		return elf_file_read(table->file, address, out, size) == 0;
	return cursor_take(&section, address - table->section_address) &&
	       cursor_read(&section, out, size);
}

static bool read_entry(const struct frame_table *table, uint64_t address, size_t max_size,
		       entry_buffer *buffer, struct frame_entry *entry)
{
	uint32_t size;

	if (!read_bytes(table, address, &size, sizeof(size)) || !size || size > max_size)
		return false;
	array_reserve(buffer, size);
	*entry = (struct frame_entry){
		.bytes = cursor_of(buffer->items, size),
		.address = address + sizeof(size),
		.is_debug = table->is_debug,
	};
	return read_bytes(table, entry->address, buffer->items, size);
}

static bool read_fde(struct frame_table *table, uint64_t address, struct fde *fde)
{
	struct frame_entry entry, cie;

	return read_entry(table, address, MAX_FDE_SIZE, &table->fde, &entry) &&
	       fde_cie_address(entry, &address) &&
	       read_entry(table, address, MAX_CIE_SIZE, &table->cie, &cie) &&
	       fde_parse(entry, cie, fde);
}

static bool read_row(const struct frame_table *table, size_t number, struct row *row)
{
	uint64_t base = table->index_address;
	int32_t pair[2];

	if (!base) {
		*row = table->rows.items[number];
		return true;
	}
	if (!read_bytes(table, base + sizeof(struct linker_index) + number * sizeof(pair), pair,
			sizeof(pair)))
		return false;
	*row = (struct row){.start = base + pair[0], .entry = base + pair[1]};
	return true;
}

static bool use_linker_index(struct frame_table *table)
{
	uint64_t address = elf_file_info(table->file)->eh_frame_hdr;
	struct linker_index index;

	if (!address || elf_file_read(table->file, address, &index, sizeof(index)) < 0 ||
	    index.version != 1 || index.section_encoding != (DW_EH_PE_pcrel | DW_EH_PE_sdata4) ||
	    index.count_encoding != DW_EH_PE_udata4 ||
	    index.row_encoding != (DW_EH_PE_datarel | DW_EH_PE_sdata4))
		return false;
	table->index_address = address;
	table->count = index.count;
	return true;
}

static void index_section(struct frame_table *table)
{
	const char *name = table->is_debug ? ".debug_frame" : ".eh_frame";
	GElf_Shdr header;
	struct fde fde;
	uint32_t size;

	if (!elf_file_section(table->file, name, &header, &table->section))
		return;
	table->section_address = header.sh_addr;

	for (uint64_t at = table->section_address; read_bytes(table, at, &size, sizeof(size));
	     at += sizeof(size) + size) {
		/* The linker leaves the FDEs of functions that it discards, with a start of 0. */
		if (read_fde(table, at, &fde) && fde.start && fde.start < fde.end)
			array_push(&table->rows, (struct row){.start = fde.start, .entry = at});
	}
	array_sort(&table->rows, address_compare);
	table->count = table->rows.count;
}

struct frame_table *frame_table_new(const struct elf_file *file, bool is_debug)
{
	struct frame_table *table = xnew(struct frame_table);

	table->file = file;
	table->is_debug = is_debug;
	if (is_debug || !use_linker_index(table))
		index_section(table);
	return table;
}

void frame_table_free(struct frame_table *table)
{
	if (!table)
		return;
	array_free(&table->section);
	array_free(&table->rows);
	array_free(&table->fde);
	array_free(&table->cie);
	free(table);
}

bool frame_table_find(struct frame_table *table, uint64_t address, struct fde *fde)
{
	size_t low = 0, high = table->count;
	struct row row, last = {0};

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (!read_row(table, middle, &row))
			return false;
		if (row.start <= address) {
			last = row;
			low = middle + 1;
		} else {
			high = middle;
		}
	}
	return low && read_fde(table, last.entry, fde) && address >= fde->start &&
	       address < fde->end;
}

void frame_table_list_starts(const struct frame_table *table, address_list *starts)
{
	struct row row;

	for (size_t i = 0; i < table->count && read_row(table, i, &row); i++)
		array_push(starts, row.start);
}
