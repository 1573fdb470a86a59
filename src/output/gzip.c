#include "output/gzip.h"

#include <errno.h>
#include <limits.h>
#include <string.h>
#include <sys/param.h>

#define ZLIB_CONST
#include <zlib.h>

#include "base/alloc.h"
#include "base/units.h"

#define WINDOW_WITH_GZIP_HEADER (MAX_WBITS + 16)
#define DEFAULT_MEMORY_LEVEL 8
#define UNPACKED_AT_ONCE KIB(128)

void gzip_write(const void *bytes, size_t size, FILE *out)
{
	z_stream stream = {.next_in = bytes};
	Bytef chunk[KIB(16)];
	int status =
		deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, WINDOW_WITH_GZIP_HEADER,
			     DEFAULT_MEMORY_LEVEL, Z_DEFAULT_STRATEGY);

	if (status != Z_OK)
		out_of_memory();

	while (status == Z_OK) {
		/* zlib counts in 32 bits. */
		size_t left = size - stream.total_in;

		stream.avail_in = MIN(left, UINT_MAX);
		stream.next_out = chunk;
		stream.avail_out = sizeof(chunk);
		status = deflate(&stream, left <= UINT_MAX ? Z_FINISH : Z_NO_FLUSH);
		fwrite(chunk, 1, sizeof(chunk) - stream.avail_out, out);
	}
	deflateEnd(&stream);
}

bool gzip_is_packed(const void *bytes, size_t size)
{
	return size >= 2 && memcmp(bytes, "\x1f\x8b", 2) == 0;
}

int gzip_unpack(const void *bytes, size_t size, size_t limit, byte_list *out)
{
	cleanup(inflateEnd) z_stream stream = {.next_in = bytes, .avail_in = size};
	int status = inflateInit2(&stream, WINDOW_WITH_GZIP_HEADER);

	if (status != Z_OK)
		out_of_memory();
	if (size > UINT_MAX)
		return -EFBIG;

	while (status == Z_OK) {
		array_reserve(out, UNPACKED_AT_ONCE);
		stream.next_out = out->items + out->count;
		stream.avail_out = UNPACKED_AT_ONCE;
		status = inflate(&stream, Z_NO_FLUSH);
		out->count = stream.next_out - out->items;
		if (out->count > limit)
			return -EFBIG;
		if (status == Z_STREAM_END && stream.avail_in)
			status = inflateReset(&stream);
	}
	if (status == Z_MEM_ERROR)
		out_of_memory();
	return status == Z_STREAM_END ? 0 : status == Z_BUF_ERROR ? -ENODATA : -EBADMSG;
}
