/* Any bytes as an ELF file: its symbol tables, links, MiniDebugInfo, PLT and DWARF. */
#include <assert.h>

#include "native/symbols/indexer.h"
#include "native/symbols/resolve.h"

/* Where the seeds have their code. */
#define CODE_START 0x200
#define CODE_END 0x500

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	cleanup(elf_file_unrefp) struct elf_file *file = NULL;
	cleanup(debug_files_close) struct debug_files debug = {};
	cleanup(names_clear) struct names names = {};
	cleanup(name_index_clear) struct name_index index = {};
	autoarray address_list addresses = {};
	const struct name *name;

	if (elf_file_from_memory(data, size, &file) < 0)
		return 0;
	for (uint64_t address = CODE_START; address < CODE_END; address += 23)
		array_push(&addresses, address);
	debug = debug_files_find(file, -1, "/libfuzz.so");
	resolve_addresses(file, &debug, DETAIL_LINES, &addresses, &names);
	names_sort(&names);
	array_each(address, &addresses)
		assert(names_find(&names, *address, &name) && !name->depth);

	names_clear(&names);
	index_file(file, &debug, SIZE_MAX, &index);
	name_index_look_up(&index, &addresses, &names);
	assert(!addresses.count || addresses.items[0] >= index.end);
	return 0;
}
