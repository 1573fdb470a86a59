#include "output/formats/folded/root.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"

#define HEX_DIGITS DIGITS "abcdef"

/* What follows the prefix and an ID. NULL if either is missing, or `text` is. */
static char *after_id(const char *text, const char *prefix, const char *digits, int64_t *id)
{
	const char *start = text ? text_after(text, prefix) : NULL;
	size_t length = start ? strspn(start, digits) : 0;

	if (!length)
		return NULL;
	*id = strtoll(start, NULL, strspn(start, DIGITS) == length ? 10 : 16);
	return (char *)start + length;
}

/* `P12;T13`, or with the interpreter's number `P12;T0:13`. */
static char *after_austin(const char *line, struct folded_root *root)
{
	char *rest =
		after_id(after_id(line, "P", DIGITS, &root->pid), ";T", HEX_DIGITS, &root->tid);

	root->writer = WRITER_AUSTIN;
	return after_id(rest, ":", HEX_DIGITS, &root->tid) ?: rest;
}

/* `Thread ADDRESS`, perhaps after `Process 12;`. */
static char *after_austin_1(const char *line, struct folded_root *root)
{
	char *rest = after_id(line, "Process ", DIGITS, &root->pid);

	root->writer = WRITER_AUSTIN;
	rest = after_id(rest ?: line, rest ? ";Thread " : "Thread ", HEX_DIGITS, &root->tid);
	return root->tid > UINT32_MAX ? rest : NULL;
}

static char *after_python(const char *line, struct folded_root *root)
{
	root->writer = WRITER_PYTHON;
	return after_id(line, "tid:", DIGITS, &root->tid);
}

struct folded_root folded_take_root(char **line)
{
	static char *(*const forms[])(const char *, struct folded_root *) = {
		after_austin, after_austin_1, after_python, NULL};

	for (size_t i = 0; forms[i]; i++) {
		struct folded_root root = {};
		char *rest = forms[i](*line, &root);

		/* Frames follow, or only the count. */
		if (rest && (*rest == ';' || !rest[strspn(rest, DIGITS ",- \t")])) {
			*line = rest;
			return root;
		}
	}
	return (struct folded_root){};
}
