/* Small things to do with text, and making foreign bytes safe to show. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#define DIGITS "0123456789"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define UTF8_MAX 4

/*
 * A new string of valid UTF-8, in which U+FFFD stands for each malformed byte and for each
 * character that steers a terminal or breaks a line.
 */
char *text_printable(const char *bytes, size_t size);

/* Writes a code point, or U+FFFD if it is no character, and returns the number of bytes. */
size_t text_encode_utf8(uint32_t code_point, char out[static UTF8_MAX]);

/*
 * A new string, of `ret_size` bytes and a NUL. U+FFFD stands for each surrogate without a partner,
 * and their number is returned. -EILSEQ if the size is odd.
 */
ssize_t text_from_utf16(const void *bytes, size_t size, bool is_big_endian, char **ret,
			size_t *ret_size);

/* A new string of the count and the phrase, fitted to it: "sample{s} that {was|were} lost". */
char *text_counted(uint64_t count, const char *phrase);

/* Adds an item to a list with commas, which starts as NULL and is the caller's to free. */
void text_list_add(char **list, const char *prefix, const char *item);

/* What follows the prefix, or NULL if the text doesn't start with it. */
const char *text_after(const char *text, const char *prefix);

bool text_ends_with(const char *text, const char *suffix);

/* In capitals or not, as file systems that ignore them may leave a name. */
bool path_has_ending(const char *path, const char *ending);

/* What follows the last slash. */
const char *path_basename(const char *path);

/* The last `count` components, or the whole path if it has fewer. */
const char *path_tail(const char *path, unsigned count);
