#include "base/memstream.h"

#include <string.h>

#include "base/array.h"

struct memstream {
	char **text;
	size_t *size, capacity;
};

static ssize_t append(void *cookie, const char *bytes, size_t count)
{
	struct memstream *stream = cookie;

	*stream->text = array_room(*stream->text, &stream->capacity, *stream->size + count + 1, 1);
	*(char *)mempcpy(*stream->text + *stream->size, bytes, count) = '\0';
	*stream->size += count;
	return (ssize_t)count;
}

static int finish(void *cookie)
{
	autofree struct memstream *stream = cookie;

	*stream->text = xreallocarray(*stream->text, *stream->size + 1, 1);
	return 0;
}

FILE *memstream_open(char **text, size_t *size)
{
	struct memstream *stream = xnew(struct memstream);
	FILE *out =
		fopencookie(stream, "w", (cookie_io_functions_t){.write = append, .close = finish});

	if (!out)
		out_of_memory();
	*stream = (struct memstream){.text = text, .size = size};
	*text = xstrdup("");
	*size = 0;
	return out;
}
