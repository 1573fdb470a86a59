#include "native/symbols/names.h"

#include <string.h>

#define MAX_TEXT_LENGTH 1024

void names_clear(struct names *names)
{
	array_free(&names->entries);
	interner_clear(&names->strings);
}

void names_trim(struct names *names, size_t limit)
{
	if (names->entries.count * sizeof(struct name) + names->strings.bytes > limit)
		names_clear(names);
}

static const char *intern(struct names *names, const char *text)
{
	size_t length = text ? strnlen(text, MAX_TEXT_LENGTH) : 0;

	if (!length)
		return "";
	return interner_get(&names->strings, interner_add(&names->strings, text, length), NULL);
}

void names_add(struct names *names, const struct name *name)
{
	struct name copy = *name;

	copy.text = intern(names, name->text);
	copy.file = intern(names, name->file);
	array_push(&names->entries, copy);
}

static int compare_names(const void *left, const void *right)
{
	const struct name *a = left, *b = right;

	return COMPARE(a->span.start, b->span.start) ?: COMPARE(a->depth, b->depth);
}

void names_sort(struct names *names)
{
	array_sort(&names->entries, compare_names);
}

size_t names_find(const struct names *names, uint64_t address, const struct name **first)
{
	const struct name *entries = names->entries.items;
	size_t end = array_count_up_to(&names->entries, address), start;

	if (!end || address >= entries[end - 1].span.end)
		return 0;
	for (start = end - 1; start && entries[start].depth;)
		start--;
	*first = &entries[start];
	return end - start;
}

bool name_wraps(const struct name *caller, const struct name *callee)
{
	return caller->stage < callee->stage && strcmp(caller->text, callee->text) == 0;
}

void names_write(const struct names *names, struct message *out)
{
	array_each(name, &names->entries) {
		message_add(out, *name);
		message_add_string(out, name->text);
		message_add_string(out, name->file);
	}
}

void names_read(struct names *names, struct cursor bytes)
{
	struct name name;

	while (cursor_read(&bytes, &name, sizeof(name))) {
		name.text = message_take_string(&bytes);
		name.file = message_take_string(&bytes);
		names_add(names, &name);
	}
	names_sort(names);
}
