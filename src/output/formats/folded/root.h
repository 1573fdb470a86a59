/* The frames with which some profilers start each stack, to say whose it is. */
#pragma once

#include <stdint.h>

enum folded_writer {
	WRITER_UNKNOWN,
	WRITER_AUSTIN,
	WRITER_PYTHON, /* its module profiling.sampling */
};

struct folded_root {
	enum folded_writer writer;
	int64_t pid, tid; /* 0 if it isn't given */
};

/* Moves `line` past the root, if it has one. */
struct folded_root folded_take_root(char **line);
