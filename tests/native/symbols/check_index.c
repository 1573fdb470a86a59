/*
 * usage: check_index FILE STEP [LIMIT]
 * Indexes the file, and looks up one in STEP of its addresses both there and directly. Prints some
 * that differ, and then counts as JSON.
 */
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>

#include "native/symbols/indexer.h"
#include "native/symbols/resolve.h"

#define BEYOND 64 /* bytes past the file's last address */

static char *describe(const struct names *names, uint64_t address)
{
	const struct name *first;
	size_t count = names_find(names, address, &first);
	char *text = xstrdup("");

	for (const struct name *name = first; count--; name++) {
		autofree char *outer = text;

		text = xasprintf("%s[%s %" PRIx64 " %s:%u from %u, stage %u]", outer, name->text,
				 name->text[0] ? 0 : name->function, name->file, name->line,
				 name->start_line, name->stage);
	}
	return text;
}

int main(int argc, char **argv)
{
	cleanup(elf_file_unrefp) struct elf_file *file = NULL;
	cleanup(debug_files_close) struct debug_files debug = {};
	cleanup(names_clear) struct names direct = {};
	cleanup(names_clear) struct names indexed = {};
	cleanup(name_index_clear) struct name_index index = {};
	autoarray address_list addresses = {}, unknown = {};
	autoclose int root = open("/", O_PATH);
	size_t different = 0, inlined = 0;
	uint64_t start, step;

	if (argc < 3 || elf_file_open(open(argv[1], O_RDONLY), &file) < 0 ||
	    elf_file_header_address(file, &start) < 0)
		return 2;
	step = strtoul(argv[2], NULL, 10);
	for (uint64_t address = start; address < elf_file_info(file)->end + BEYOND;
	     address += step) {
		array_push(&addresses, address);
		array_push(&unknown, address);
	}

	debug = debug_files_find(file, root, argv[1]);
	index_file(file, &debug, argc > 3 ? strtoul(argv[3], NULL, 10) : SIZE_MAX, &index);
	name_index_look_up(&index, &unknown, &indexed);
	resolve_addresses(file, &debug, DETAIL_LINES, &addresses, &direct);
	names_sort(&direct);

	addresses.count -= unknown.count;
	array_each(address, &addresses) {
		autofree char *expected = describe(&direct, *address);
		autofree char *found = describe(&indexed, *address);

		inlined += strstr(found, "][") != NULL;
		if (strcmp(expected, found) != 0 && different++ < 10)
			fprintf(stderr, "%" PRIx64 ": %s is indexed as %s\n", *address, expected,
				found);
	}
	printf("{\"known\": %zu, \"unknown\": %zu, \"different\": %zu, \"inlined\": %zu, \"bytes\": %zu}\n",
	       addresses.count, unknown.count, different, inlined, name_index_size(&index));
	return 0;
}
