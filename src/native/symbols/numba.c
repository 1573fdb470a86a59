/*
 * Numba mangles like C++, and is told from it by the ABI tag that numbers its functions: the `v2`
 * in _ZN4shop5totalB2v2B38c8tJ... A wrapper, which unpacks the arguments, has a prefix as well.
 */
#include "native/symbols/numba.h"

#include <ctype.h>
#include <string.h>

#include "base/text.h"

/* Steps over a length and that many bytes. */
static bool take_identifier(const char **text, const char **start, size_t *length)
{
	char *end;

	if (!isdigit((unsigned char)**text))
		return false;
	*length = strtoul(*text, &end, 10);
	if (strnlen(end, *length) < *length)
		return false;
	*start = end;
	*text = end + *length;
	return true;
}

/* The byte that an escape such as `_3c` stands for, or 0. */
static unsigned escaped_byte(const char *at, const char *end)
{
	if (end - at < 3 || at[0] != '_' || strspn(at + 1, "0123456789abcdef") < 2)
		return 0;
	return strtoul((char[]){at[1], at[2], '\0'}, NULL, 16);
}

/*
 * How many escapes in a row make one character here. Underscores aren't escaped, so `to_f8` looks
 * like an escape too: believe only those of whole UTF-8 sequences, and those in `<locals>`.
 */
static size_t count_escapes(const char *start, const char *at, const char *end)
{
	unsigned lead = escaped_byte(at, end);
	size_t count = lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : 2;

	if (lead == '<' || lead == '>')
		return escaped_byte(start, end) == '<';
	if (lead < 0xc2 || lead > 0xf4)
		return 0;
	for (size_t i = 1; i < count; i++)
		if ((escaped_byte(at + 3 * i, end) & 0xc0) != 0x80)
			return 0;
	return count;
}

static char *unescape(char *out, const char *start, const char *end)
{
	for (const char *at = start; at < end;) {
		size_t count = count_escapes(start, at, end);

		if (!count)
			*out++ = *at++;
		for (; count; count--, at += 3)
			*out++ = (char)escaped_byte(at, end);
	}
	return out;
}

bool numba_name(const char *symbol, struct readable_name *ret)
{
	const char *wrapped = text_after(symbol, "_ZN7cpython") ?: text_after(symbol, "cfunc._ZN");
	const char *at = wrapped ?: text_after(symbol, "_ZN"), *start;
	autofree char *text = NULL;
	size_t length;
	char *end;

	if (!at)
		return false;
	end = text = xmalloc(strlen(at) + 1);
	while (take_identifier(&at, &start, &length)) {
		end = unescape(end, start, start + length);
		*end++ = '.';
	}
	if (end == text || *at++ != 'B' || !take_identifier(&at, &start, &length) || length < 2 ||
	    start[0] != 'v' || strspn(start + 1, "0123456789") < length - 1 || *at != 'B')
		return false;

	end[-1] = '\0';
	*ret = (struct readable_name){.text = TAKE_PTR(text), .stage = !wrapped};
	return true;
}
