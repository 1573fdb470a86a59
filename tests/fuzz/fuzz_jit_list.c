/* Any bytes as the memory of a process, which has a JIT's descriptor at address 0. */
#include <assert.h>
#include <errno.h>

#include "base/cursor.h"
#include "native/jit/gdblist.h"
#include "native/symbols/resolve.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static int read_input(void *context, uint64_t address, void *out, size_t size)
{
	struct cursor input = *(struct cursor *)context;

	return cursor_take(&input, address) && cursor_read(&input, out, size) ? 0 : -EFAULT;
}

static void name_code(struct jit_object *object, uint64_t address)
{
	cleanup(names_clear) struct names names = {};
	bool covers = false;

	array_each(span, &object->code)
		covers |= address >= span->start && address < span->end;
	assert(covers);
	resolve_addresses(object->file, &(struct debug_files){}, DETAIL_LINES,
			  &(address_list){&address, 1, 0}, &names);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct cursor input = cursor_of(data, size);
	struct process_memory memory = {read_input, &input};
	cleanup(jit_list_freep) struct jit_list *parent = jit_list_new(0);
	cleanup(jit_list_freep) struct jit_list *child = NULL;

	jit_list_refresh(parent, &memory);
	child = jit_list_copy(parent);
	jit_list_refresh(child, &memory);
	for (uint64_t address = 0x100; address < 0x180; address += 0x20) {
		struct jit_object *object = jit_list_find(child, &memory, address);

		if (object)
			name_code(object, address);
	}
	return 0;
}
