/* A JIT list that never ends, whose entries claim to be ELF objects of absurd sizes. */
#include <stdint.h>

struct entry {
	struct entry *next, *previous;
	const char *image;
	uint64_t size;
};

static struct entry entries[] = {
	{&entries[1], 0, "\177ELF", UINT64_MAX},
	{&entries[0], &entries[0], "\177ELF", 64},
};

struct {
	uint32_t version, action;
	struct entry *relevant, *first;
} __jit_debug_descriptor = {1, 1, entries, entries};
