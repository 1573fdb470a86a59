#include "base/text_file.h"

#include <errno.h>
#include <iconv.h>
#include <string.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/text.h"

#define NO_BREAK_SPACE "\u00a0"

int text_file_read(int fd, size_t most, char **text)
{
	autofree char *bytes = xmalloc(most + 1);
	size_t size = 0;
	ssize_t count;

	while ((count = read(fd, bytes + size, most + 1 - size)) > 0)
		size += count;
	if (count < 0)
		return -errno;
	if (size > most)
		return -EFBIG;

	/* iconv_open() needs some room, and would put the lack of it down to the encoding. */
	bytes = xreallocarray(bytes, size, 1);
	return text_file_decode(bytes, size, text);
}

/* Windows saves "Unicode" as UTF-16. Returns the size in UTF-8, which is less than twice as much.
 */
static ssize_t from_utf16(const char *bytes, size_t size, char *text)
{
	iconv_t converter = iconv_open("UTF-8", "UTF-16");
	char *in = (char *)bytes, *out = text;
	size_t room = 2 * size, converted;

	if (converter == (iconv_t)-1)
		return -errno;
	converted = iconv(converter, &in, &size, &out, &room);
	iconv_close(converter);
	return converted == (size_t)-1 ? -EILSEQ : out - text;
}

int text_file_decode(const char *bytes, size_t size, char **text)
{
	autofree char *utf8 = xcalloc(size + 1, 2);
	ssize_t length = (ssize_t)size;

	if (size >= 2 && (memcmp(bytes, "\xff\xfe", 2) == 0 || memcmp(bytes, "\xfe\xff", 2) == 0))
		length = from_utf16(bytes, size, utf8);
	else
		memcpy(utf8, bytes, size);
	if (length < 0)
		return (int)length;
	if (memchr(utf8, '\0', length))
		return -EILSEQ;
	*text = TAKE_PTR(utf8);
	return 0;
}

char *text_file_next_line(char **rest)
{
	char *line = *rest, *end = line + strcspn(line, "\r\n");

	if (!*line)
		return NULL;
	*rest = end + (end[0] == '\r' && end[1] == '\n' ? 2 : *end != '\0');
	*end = '\0';
	return text_file_trim(line);
}

char *text_file_skip_blanks(char *text)
{
	for (const char *rest = text; rest;
	     rest = text_after(text, NO_BREAK_SPACE) ?: text_after(text, BYTE_ORDER_MARK))
		text += rest - text + strspn(rest, TEXT_FILE_BLANKS);
	return text;
}

char *text_file_trim(char *text)
{
	char *start = text_file_skip_blanks(text), *end = start;

	for (char *next; *(next = text_file_skip_blanks(end));)
		end = next + 1;
	*end = '\0';
	return start;
}
