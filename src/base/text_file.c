#include "base/text_file.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/text.h"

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

/* Windows saves "Unicode" as UTF-16. */
int text_file_decode(const char *bytes, size_t size, char **text)
{
	bool is_big_endian = size >= 2 && memcmp(bytes, "\xfe\xff", 2) == 0;
	autofree char *utf8 = NULL;
	ssize_t faults = 0;

	if (is_big_endian || (size >= 2 && memcmp(bytes, "\xff\xfe", 2) == 0))
		faults = text_from_utf16(bytes + 2, size - 2, is_big_endian, &utf8, &size);
	else
		utf8 = xstrndup(size ? bytes : "", size);
	if (faults < 0)
		return (int)faults;
	if (faults || strlen(utf8) != size)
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
	char *start = text_file_skip_blanks(text), *end = strchr(start, '\0');

	while (end > start && strchr(TEXT_FILE_BLANKS NO_BREAK_SPACE BYTE_ORDER_MARK, end[-1]))
		end--;
	for (char *next; *(next = text_file_skip_blanks(end));)
		end = next + 1;
	*end = '\0';
	return start;
}

char *text_file_squeeze(const char *text)
{
	char *copy = xstrdup(text), *end = copy;

	for (char *c = copy; (c = strpbrk(c, "\r\n"));)
		*c = ' ';
	for (char *c = text_file_trim(copy), *next; *c; c = next) {
		next = text_file_skip_blanks(c);
		*end++ = (char)(next > c ? ' ' : *next++);
	}
	*end = '\0';
	return copy;
}
