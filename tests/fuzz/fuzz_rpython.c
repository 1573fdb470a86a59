/* The input as an RPython program's data, and also as its list of types and as its code. */
#include <assert.h>

#include "base/alloc.h"
#include "runtime/pypy/heap_layout.h"
#include "runtime/pypy/phases.h"

#define ADDRESS 0x1000

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	cleanup(rpython_clear) struct rpython program = {.data = cursor_of(data, size),
							 .address = ADDRESS};
	autoarray address_list addresses = {};
	struct heap_layout layout;
	struct rpython_type type;

	pypy_addresses_taken(program.data, ADDRESS, &addresses);
	pypy_halved_globals(program.data, ADDRESS, &addresses);
	assert(addresses.count <= size);

	rpython_read_types(&program);
	assert(rpython_find_threads(&program) < ADDRESS + size);
	if (!program.listing)
		program.listing = xstrndup((const char *)data, size);
	heap_layout_derive(&program, &layout);
	assert(layout.sys < ADDRESS + size);
	if (!rpython_find_type(&program, "code", &type))
		return 0;
	assert(rpython_field(&type, 8, "inst_name") % 8 == 0);
	assert(rpython_next_object(&program, type.id, 0) < ADDRESS + size);
	return 0;
}
