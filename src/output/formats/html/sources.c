#include "output/formats/html/sources.h"

#include <errno.h>
#include <string.h>
#include <sys/param.h>

#include "base/log.h"
#include "base/text.h"
#include "output/source.h"

#define CONTEXT_LINES 2		/* around a line that is in no `def` */
#define MAX_FUNCTION_LINES 2000 /* beyond these, a function's lines have only that context */
#define MAX_LINE_BYTES 500
#define MAX_TOTAL_BYTES MIB(16)

struct excerpts {
	json_t *list;
	size_t bytes;
	size_t next_line; /* of the function at hand, the first that is not in the list */
};

static const char *line_of(const struct source *source, size_t number)
{
	return source->lines.items[number - 1];
}

/* The last line of the `def` or `class` that starts, perhaps with decorators, at this one. */
static size_t block_end(const struct source *source, size_t first)
{
	size_t outer = strspn(line_of(source, first), " "), last = first;
	size_t limit = MIN(source->lines.count, first + MAX_FUNCTION_LINES - 1);
	bool in_body = false;

	for (size_t number = first; number <= limit; number++) {
		size_t indent = strspn(line_of(source, number), " ");
		const char *code = line_of(source, number) + indent;

		if (!*code || (*code == '#' && indent <= outer))
			continue;
		if (in_body && indent <= outer && *code != ')')
			break;
		in_body |= text_after(code, "def ") || text_after(code, "async def ") ||
			   text_after(code, "class ");
		last = number;
	}
	return last;
}

static void add_lines(struct excerpts *excerpts, const struct source *source, frame_id id,
		      size_t first, size_t last)
{
	json_t *lines;

	first = MAX(first, excerpts->next_line);
	last = MIN(last, source->lines.count);
	if (first > last || excerpts->bytes > MAX_TOTAL_BYTES)
		return;

	lines = json_array();
	for (size_t number = first; number <= last; number++) {
		const char *line = line_of(source, number);
		size_t length = strnlen(line, MAX_LINE_BYTES);
		autofree char *cut = text_printable(line, length);

		json_array_append_new(lines, json_sprintf("%s%s", cut, line[length] ? "…" : ""));
		excerpts->bytes += length + 1;
	}
	json_array_append_new(excerpts->list,
			      json_pack("[I, I, o]", (json_int_t)id, (json_int_t)first, lines));
	excerpts->next_line = last + 1;
}

static int compare_functions(const struct frame *a, const struct frame *b)
{
	return COMPARE(a->file, b->file)
		       ?: COMPARE(a->name, b->name) ?: COMPARE(a->start_line, b->start_line);
}

static int compare_frames(const void *left, const void *right, void *profile)
{
	const struct frame *a = profile_frame(profile, *(const frame_id *)left);
	const struct frame *b = profile_frame(profile, *(const frame_id *)right);

	return compare_functions(a, b) ?: COMPARE(a->line, b->line);
}

/* The frames are those of one file, in order. */
static void add_functions(struct excerpts *excerpts, const struct source *source,
			  const struct profile *profile, const frame_id *ids, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		const struct frame *frame = profile_frame(profile, ids[i]);
		size_t start = frame->start_line, line = frame->line;

		if (!i || compare_functions(frame, profile_frame(profile, ids[i - 1]))) {
			/* Not `<module>`, `<lambda>` or a comprehension. */
			bool is_block = !text_ends_with(profile_string(profile, frame->name), ">");

			excerpts->next_line = 1;
			if (is_block && start && start <= source->lines.count)
				add_lines(excerpts, source, ids[i], start,
					  block_end(source, start));
		}
		if (line >= excerpts->next_line)
			add_lines(excerpts, source, ids[i], line - MIN(line, CONTEXT_LINES),
				  line + CONTEXT_LINES);
	}
}

/* NULL if the file isn't found. */
static json_t *file_json(struct excerpts *excerpts, const struct profile *profile,
			 const string_list *folders, const frame_id *ids, size_t count)
{
	string_id file = profile_frame(profile, ids[0])->file;
	const char *path = profile_string(profile, file);
	cleanup(source_clear) struct source source = {};
	autofree char *change = NULL;
	int r = source_find(path, folders, &source);

	if (r < 0 && r != -ENOENT)
		log_warning("the page has no source for %s: %s", path, source_explain(r));
	if (r < 0)
		return NULL;
	if (source_may_be_another(&source, profile, file)) {
		log_warning(
			"the page has no source for %s: %s has only its name, and no function's start confirms it",
			path, source.path);
		return NULL;
	}

	change = source_change(&source, profile, file);
	if (change)
		log_warning("%s has changed since it was profiled: %s", source.path, change);
	excerpts->list = json_array();
	add_functions(excerpts, &source, profile, ids, count);
	return json_pack("{s:s, s:o}", "change", change ?: "", "excerpts", excerpts->list);
}

json_t *page_sources_json(const struct profile *profile, const string_list *folders)
{
	autoarray ARRAY(frame_id) ids = {};
	struct excerpts excerpts = {};
	json_t *files = json_array();

	for (frame_id id = 0; folders->count && id < profile_frame_count(profile); id++)
		if (profile_frame_kind(profile, id) == FRAME_PYTHON &&
		    profile_frame(profile, id)->file)
			array_push(&ids, id);
	if (!ids.count)
		return files;
	qsort_r(ids.items, ids.count, sizeof(*ids.items), compare_frames, (void *)profile);

	for (size_t first = 0, end = 0; first < ids.count; first = end) {
		string_id file = profile_frame(profile, ids.items[first])->file;
		json_t *found;

		while (end < ids.count && profile_frame(profile, ids.items[end])->file == file)
			end++;
		found = file_json(&excerpts, profile, folders, ids.items + first, end - first);
		if (found)
			json_array_append_new(files, found);
	}
	if (!json_array_size(files))
		log_warning(
			"--source-dir has none of the profile's files, so the page has no source");
	if (excerpts.bytes > MAX_TOTAL_BYTES)
		log_warning("the page holds the first 16 MiB of source, and lacks the rest");
	return files;
}
