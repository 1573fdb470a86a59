/* Any text as a symbol, with itself as the only other one in its file. */
#include <assert.h>
#include <string.h>

#include "base/units.h"
#include "native/symbols/readable.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	autofree char *symbol = xstrndup((const char *)data, size);
	symtab others = {&(struct symbol){.name = symbol}, 1, 0};
	autofree char *text = readable_name(symbol, &others).text;

	assert(strlen(text) < KIB(64));
	assert(!text[0] == !symbol[0]);
	return 0;
}
