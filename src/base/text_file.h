/* Small text files, as any editor may have saved them. */
#pragma once

#include <stddef.h>

#define TEXT_FILE_BLANKS " \t\f\v"
#define NO_BREAK_SPACE "\u00a0"

/* Reads to the end and decodes. -EFBIG past `most` bytes, and the errors of text_file_decode(). */
int text_file_read(int fd, size_t most, char **text);

/* A new string, from UTF-8 or from UTF-16 with a byte order mark. -EILSEQ if it is no text. */
int text_file_decode(const char *bytes, size_t size, char **text);

/* Cuts the next line off `rest`, and trims it. Lines end in LF, CRLF or CR. NULL past the last. */
char *text_file_next_line(char **rest);

/* Blanks include no-break spaces, which come with pasted text, and byte order marks. */
char *text_file_skip_blanks(char *text);

/* Takes the blanks off both ends, in place. */
char *text_file_trim(char *text);

/* A new string of the words, with one space between them and none around. */
char *text_file_squeeze(const char *text);
