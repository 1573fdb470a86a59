#include "base/random.h"

#include <sys/random.h>

#include "base/units.h"

uint64_t random_bits(void)
{
	uint64_t bits;

	if (getrandom(&bits, sizeof(bits), GRND_NONBLOCK) != sizeof(bits))
		return clock_ns(CLOCK_REALTIME);
	return bits;
}

uint64_t random_below(uint64_t limit)
{
	return random_bits() % limit;
}
