/* Chance, for spreading things out. It never waits for entropy, so it is not for secrets. */
#pragma once

#include <stdint.h>

uint64_t random_bits(void);

/* From 0 to just under `limit`, which must not be 0. */
uint64_t random_below(uint64_t limit);
