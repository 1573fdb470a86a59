#include "top/cell.h"

#include <stdlib.h>
#include <sys/param.h>
#include <wchar.h>

/* Steps over one character, and returns it or its stand-in. */
static wchar_t next_character(const char **text)
{
	wchar_t character;
	size_t size = mbrtowc(&character, *text, MB_CUR_MAX, &(mbstate_t){});

	if (size <= MB_CUR_MAX) {
		*text += size;
		return wcwidth(character) < 0 ? L'?' : character;
	}
	do
		++*text;
	while ((**text & 0xc0) == 0x80);
	return L'?';
}

int cell_width(const char *text)
{
	int width = 0;

	while (*text)
		width += wcwidth(next_character(&text));
	return width;
}

void cell_draw(int line, int x, int width, const char *text, attr_t look)
{
	int room = MIN(width, COLS - x);
	bool cut = cell_width(text) > room;

	if (room <= 0 || move(line, x) == ERR)
		return;
	attrset(look);
	for (room -= cut; *text;) {
		wchar_t character = next_character(&text);

		room -= wcwidth(character);
		if (room < 0)
			break;
		addnwstr(&character, 1);
	}
	if (cut)
		addch('~');
	attrset(A_NORMAL);
}
