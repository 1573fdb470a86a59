#include "output/source_coding.h"

#include <ctype.h>
#include <errno.h>
#include <iconv.h>
#include <stdio.h>
#include <string.h>

#include "base/alloc.h"
#include "base/text.h"

#define NAME_SIZE 64
#define MOST_GROWTH 4 /* bytes of UTF-8, for one of any encoding */

/* It stands in a comment on line 1, or on line 2 if line 1 has no code. */
static bool find_coding(const char *text, char name[NAME_SIZE])
{
	for (int number = 1; number <= 2; number++) {
		const char *start = text + strspn(text, " \t\f");
		autofree char *line = xstrndup(start, strcspn(start, "\r\n"));

		if (*line && *line != '#')
			break;
		for (const char *word = line; (word = strstr(word, "coding")); word++)
			if (sscanf(word, "coding%*1[:=] %63[A-Za-z0-9_.-]", name) == 1)
				return true;
		text = start + strlen(line);
		text += text_after(text, "\r\n") ? 2 : *text != '\0';
	}
	return false;
}

/* Python's `euc_jp` and `Latin-1` are iconv's `euc-jp` and `latin1`. */
static void respell(char *name)
{
	bool is_latin = strncasecmp(name, "latin", strlen("latin")) == 0;
	char *end = name;

	for (const char *c = name; *c; c++)
		if (!is_latin || isalnum(*c))
			*end++ = (char)(*c == '_' ? '-' : tolower(*c));
	*end = '\0';
}

static bool is_ascii(const char *text)
{
	while (*text && isascii(*text))
		text++;
	return !*text;
}

int source_decode(char **text)
{
	size_t left = strlen(*text), room = MOST_GROWTH * left;
	char name[NAME_SIZE], *in = *text, *out;
	autofree char *utf8 = NULL;
	iconv_t converter;
	bool has_failed;

	if (is_ascii(*text) || !find_coding(*text, name))
		return 0;
	respell(name);
	if (text_after(name, "utf-8")) /* also Emacs's `utf-8-unix` */
		return 0;

	converter = iconv_open("UTF-8", name);
	if (converter == (iconv_t)-1)
		return -EBADMSG;
	utf8 = out = xcalloc(room + 1, 1);
	has_failed = iconv(converter, &in, &left, &out, &room) == (size_t)-1;
	iconv_close(converter);
	if (has_failed)
		return -EBADMSG;
	free(*text);
	*text = TAKE_PTR(utf8);
	return 0;
}
