#include "output/gzip.h"

#include <errno.h>
#include <libdeflate.h>
#include <limits.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/param.h>

#define ZLIB_CONST
#include <zlib.h>

#include "base/alloc.h"
#include "base/cursor.h"
#include "base/units.h"

#define WINDOW_WITH_GZIP_HEADER (MAX_WBITS + 16)
#define LEVEL 5	       /* profiles come out as small as at gzip's default */
#define FIRST_GUESS 16 /* times the packed size. Room that stays unused costs no memory */

/* The pages of a new one cost more than packing a small profile does. */
static struct libdeflate_compressor *_Atomic spare;

void gzip_write(const void *bytes, size_t size, FILE *out)
{
	struct libdeflate_compressor *compressor =
		atomic_exchange(&spare, NULL) ?: libdeflate_alloc_compressor(LEVEL);
	autofree void *packed = NULL;
	size_t room;

	if (!compressor)
		out_of_memory();
	room = libdeflate_gzip_compress_bound(compressor, size);
	packed = xmalloc(room);
	size = libdeflate_gzip_compress(compressor, bytes, size, packed, room);
	libdeflate_free_compressor(atomic_exchange(&spare, compressor));
	fwrite(packed, 1, size, out);
}

bool gzip_is_packed(const void *bytes, size_t size)
{
	return size >= 2 && memcmp(bytes, "\x1f\x8b", 2) == 0;
}

/* libdeflate is three times as fast as zlib, but doesn't say what is wrong with a member. */
static int fault_of(struct cursor member, size_t limit)
{
	cleanup(inflateEnd) z_stream stream = {.next_in = member.next, .avail_in = member.left};
	int status = inflateInit2(&stream, WINDOW_WITH_GZIP_HEADER);
	Bytef unused[KIB(16)];

	while (status == Z_OK && stream.total_out <= limit) {
		stream.next_out = unused;
		stream.avail_out = sizeof(unused);
		status = inflate(&stream, Z_NO_FLUSH);
	}
	if (status == Z_MEM_ERROR)
		out_of_memory();
	return status == Z_OK ? -EFBIG : status == Z_BUF_ERROR ? -ENODATA : -EBADMSG;
}

DEFINE_CLEANUP(struct libdeflate_decompressor *, libdeflate_free_decompressor);

int gzip_unpack(const void *bytes, size_t size, size_t limit, byte_list *out)
{
	cleanup(libdeflate_free_decompressorp) struct libdeflate_decompressor *decompressor =
		libdeflate_alloc_decompressor();
	struct cursor rest = cursor_of(bytes, size);

	if (!decompressor)
		out_of_memory();
	if (size > UINT_MAX || out->count > limit)
		return -EFBIG;

	array_reserve(out, MIN(size * FIRST_GUESS, limit));
	do {
		size_t taken, made, room = MIN(out->capacity, limit) - out->count;
		enum libdeflate_result result =
			libdeflate_gzip_decompress_ex(decompressor, rest.next, rest.left,
						      out->items + out->count, room, &taken, &made);

		if (result == LIBDEFLATE_SUCCESS) {
			cursor_take(&rest, taken);
			out->count += made;
		} else if (result != LIBDEFLATE_INSUFFICIENT_SPACE) {
			return fault_of(rest, limit - out->count);
		} else if (out->capacity >= limit) {
			return -EFBIG;
		} else {
			/* It can't go on where it stopped, so the member is unpacked anew. */
			out->capacity = MIN(4 * out->capacity, limit);
			out->items = xreallocarray(out->items, out->capacity, 1);
		}
	} while (rest.left);
	return 0;
}
