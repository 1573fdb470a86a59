#include "native/unwind/emulator.h"

#include "base/alloc.h"

void emulator_start(struct emulator *emulator)
{
	for (unsigned i = 0; i < ARRAY_SIZE(emulator->registers); i++)
		emulator->registers[i] = term_at(i, 0);
	emulator->store_count = 0;
}

static size_t find_store(const struct emulator *emulator, struct term address)
{
	size_t i = 0;

	while (i < emulator->store_count && !term_equal(emulator->stores[i].address, address))
		i++;
	return i;
}

struct term emulator_load(const struct emulator *emulator, struct term address)
{
	size_t i = find_store(emulator, address);

	return i < emulator->store_count ? emulator->stores[i].value : term_load(address);
}

void emulator_store(struct emulator *emulator, struct term address, struct term value, bool always)
{
	bool matters = !value.loaded && (CALLEE_SAVED | 1UL << REGISTER_SP) >> value.base & 1;
	size_t i = find_store(emulator, address);

	if (i == emulator->store_count) {
		if (!term_is_known(address) || !(always || matters) ||
		    i == ARRAY_SIZE(emulator->stores))
			return;
		emulator->store_count++;
	}
	emulator->stores[i] = (struct store){address, value};
}

void emulator_call(struct emulator *emulator)
{
	for (unsigned i = 0; i < ARRAY_SIZE(emulator->registers); i++)
		if (i != REGISTER_SP && !(CALLEE_SAVED >> i & 1))
			emulator->registers[i] = TERM_UNKNOWN;
}
