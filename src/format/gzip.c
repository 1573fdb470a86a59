#include "format/gzip.h"

#include <limits.h>
#include <sys/param.h>

#define ZLIB_CONST
#include <zlib.h>

#include "base/alloc.h"
#include "base/units.h"

#define WINDOW_WITH_GZIP_HEADER (MAX_WBITS + 16)
#define DEFAULT_MEMORY_LEVEL 8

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
