#include "base/random.h"

#include <sys/random.h>

uint64_t random_bits(void)
{
	uint64_t bits;

	return getrandom(&bits, sizeof(bits), GRND_INSECURE) == sizeof(bits) ? bits : 0;
}

uint64_t random_below(uint64_t limit)
{
	return random_bits() % limit;
}
