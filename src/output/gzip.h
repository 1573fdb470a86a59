/* Compressing and unpacking. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include "base/array.h"

typedef ARRAY(uint8_t) byte_list;

/* Writes the bytes as one gzip member. The stream keeps any error. */
void gzip_write(const void *bytes, size_t size, FILE *out);

bool gzip_is_packed(const void *bytes, size_t size);

/* Appends all members. -ENODATA if the last is cut short, -EFBIG past `limit`, or -EBADMSG. */
int gzip_unpack(const void *bytes, size_t size, size_t limit, byte_list *out);
