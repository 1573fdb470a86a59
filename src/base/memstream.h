/* Writing to memory with stdio. */
#pragma once

#include <stdio.h>

/*
 * Like open_memstream(), which drops what it has no memory for and reports no error. This one
 * ends the process then, so neither it nor its fclose() can fail.
 */
FILE *memstream_open(char **text, size_t *size) __attribute__((returns_nonnull));
