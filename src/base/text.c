#include "base/text.h"

#include <errno.h>
#include <iconv.h>
#include <inttypes.h>
#include <string.h>

#include "base/alloc.h"

#define REPLACEMENT 0xfffd

static bool is_character(uint32_t c)
{
	return c <= 0x10ffff && (c < 0xd800 || c > 0xdfff);
}

/* C0 and C1 controls, the line and paragraph separators, and the bidirectional overrides. */
static bool is_control(uint32_t c)
{
	return c < 0x20 || (c >= 0x7f && c < 0xa0) || (c >= 0x2028 && c <= 0x202e) ||
	       (c >= 0x2066 && c <= 0x2069);
}

size_t text_encode_utf8(uint32_t code_point, char out[static UTF8_MAX])
{
	static const uint8_t lead[] = {0, 0x00, 0xc0, 0xe0, 0xf0};
	uint32_t c = is_character(code_point) ? code_point : REPLACEMENT;
	size_t size = 1 + (c >= 0x80) + (c >= 0x800) + (c >= 0x10000);

	for (size_t i = size - 1; i > 0; i--, c >>= 6)
		out[i] = (char)(0x80 | (c & 0x3f));
	out[0] = (char)(lead[size] | c);
	return size;
}

/* Returns the number of bytes used. A malformed sequence uses one, and gives U+FFFD. */
static size_t utf8_decode(const uint8_t *bytes, size_t left, uint32_t *code_point)
{
	static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
	size_t size = __builtin_clz(~((uint32_t)bytes[0] << 24));
	uint32_t c = bytes[0] & (0x7f >> size);

	*code_point = size ? REPLACEMENT : c;
	if (size < 2 || size > UTF8_MAX || size > left)
		return 1;
	for (size_t i = 1; i < size; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return 1;
		c = c << 6 | (bytes[i] & 0x3f);
	}
	if (c < least[size] || !is_character(c))
		return 1;
	*code_point = c;
	return size;
}

char *text_printable(const char *bytes, size_t size)
{
	/* At worst each byte becomes the three of U+FFFD. */
	char *text = xmalloc(3 * size + UTF8_MAX), *end = text;

	for (size_t i = 0; i < size;) {
		uint32_t c;

		i += utf8_decode((const uint8_t *)bytes + i, size - i, &c);
		end += text_encode_utf8(is_control(c) ? REPLACEMENT : c, end);
	}
	*end = '\0';
	return text;
}

ssize_t text_from_utf16(const void *bytes, size_t size, bool is_big_endian, char **ret,
			size_t *ret_size)
{
	size_t room = size / 2 * 3 + UTF8_MAX;
	char *in = (char *)bytes, *out;
	ssize_t unpaired = 0;
	iconv_t converter;

	if (size % 2)
		return -EILSEQ;
	converter = iconv_open("UTF-8", is_big_endian ? "UTF-16BE" : "UTF-16LE");
	if (converter == (iconv_t)-1)
		return -errno;
	*ret = out = xmalloc(room);
	for (; iconv(converter, &in, &size, &out, &room) == (size_t)-1; in += 2, size -= 2) {
		out += text_encode_utf8(REPLACEMENT, out);
		unpaired++;
	}
	iconv_close(converter);
	*out = '\0';
	*ret_size = out - *ret;
	return unpaired;
}

char *text_counted(uint64_t count, const char *phrase)
{
	char *text = xasprintf("%" PRIu64 " %s", count, phrase), *end = text;
	bool is_kept = true;

	for (const char *c = text; *c; c++) {
		if (*c == '{')
			is_kept = (count == 1) == (c[strcspn(c, "|}")] == '|');
		else if (*c == '|')
			is_kept = count != 1;
		else if (*c == '}')
			is_kept = true;
		else if (is_kept)
			*end++ = *c;
	}
	*end = '\0';
	return text;
}

void text_list_add(char **list, const char *prefix, const char *item)
{
	free(TAKE(*list, xasprintf("%s%s%s%s", *list ?: "", *list ? ", " : "", prefix, item)));
}

const char *text_after(const char *text, const char *prefix)
{
	size_t length = strlen(prefix);

	return strncmp(text, prefix, length) == 0 ? text + length : NULL;
}

bool text_ends_with(const char *text, const char *suffix)
{
	size_t length = strlen(text), suffix_length = strlen(suffix);

	return length >= suffix_length && strcmp(text + length - suffix_length, suffix) == 0;
}

bool path_has_ending(const char *path, const char *ending)
{
	size_t length = strlen(path), ending_length = strlen(ending);

	return length >= ending_length && strcasecmp(path + length - ending_length, ending) == 0;
}

const char *path_basename(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

const char *path_tail(const char *path, unsigned count)
{
	const char *slash = strchr(path, '\0');

	while (slash && count--)
		slash = memrchr(path, '/', slash - path);
	return slash ? slash + 1 : path;
}
