/* Compressing to a stream. */
#pragma once

#include <stdio.h>

/* Writes the bytes as one gzip member. The stream keeps any error. */
void gzip_write(const void *bytes, size_t size, FILE *out);
