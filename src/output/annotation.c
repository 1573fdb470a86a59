#include "output/annotation.h"

#include <errno.h>
#include <limits.h>
#include <string.h>

#include "base/text.h"
#include "output/own_code.h"

#define MOST_FILES_NAMED 5

/* The file as the user has named it. */
struct wanted {
	const char *name;
	const char *real_path; /* NULL if there is none on this machine */
};

typedef ARRAY(string_id) file_list;

/* How many components two paths have in common at their end. */
static unsigned shared_components(const char *a, const char *b)
{
	unsigned count = 0;

	while (strcmp(path_tail(a, count + 1), path_tail(b, count + 1)) == 0 &&
	       (!count || path_tail(a, count) != a))
		count++;
	return count;
}

static bool ends_in(const char *path, const char *end)
{
	return strcmp(path_tail(path, shared_components(path, end)), end) == 0;
}

/* The higher, the likelier it is meant; 0 if it isn't. Own code wins a tie. */
static unsigned likelihood(const struct wanted *wanted, const char *path)
{
	const char *name = wanted->real_path ?: wanted->name, *installed = installed_path(path);
	unsigned shared = shared_components(path, name);
	autofree char *real_path = shared && wanted->real_path ? realpath(path, NULL) : NULL;

	if (strcmp(real_path ?: path, name) == 0)
		return UINT_MAX;

	/* A checkout has other folders above a file than where it is deployed. */
	if (shared && (ends_in(path, wanted->name) ||
		       (wanted->real_path && (!installed || ends_in(name, installed)))))
		return 2 * shared + !installed;
	return 0;
}

static file_list likeliest_files(const struct profile *profile, const char *name)
{
	autofree bool *is_seen = xcalloc(profile_string_count(profile), sizeof(*is_seen));
	autofree char *real_path = realpath(name, NULL);
	struct wanted wanted = {text_after(name, "./") ?: name, real_path};
	file_list files = {};
	unsigned best = 1;

	for (frame_id id = 0; id < profile_frame_count(profile); id++) {
		string_id file = profile_frame(profile, id)->file;
		unsigned score;

		if (!file || TAKE(is_seen[file], true))
			continue;
		score = likelihood(&wanted, profile_string(profile, file));
		if (score > best) {
			best = score;
			files.count = 0;
		}
		if (score == best)
			array_push(&files, file);
	}
	return files;
}

static int find_file(const struct profile *profile, const char *name, string_id *ret, char **why)
{
	autoarray file_list files = likeliest_files(profile, name);
	autofree char *list = NULL;

	if (files.count == 1) {
		*ret = files.items[0];
		return 0;
	}
	for (size_t i = 0; i < files.count && i < MOST_FILES_NAMED; i++)
		text_list_add(&list, "", profile_string(profile, files.items[i]));
	*why = list ? xasprintf("it could be any of %s%s. Give more of its path", list,
				files.count > MOST_FILES_NAMED ? " and more" : "")
		    : xstrdup("no sample is in such a file. Give the end of its path, as the list shows it");
	return list ? -ENOTUNIQ : -ENOENT;
}

/* The frame that has a sample's own time, or the stack's depth if none has. */
static size_t charged_level(const struct profile *profile, struct stack stack, string_id file,
			    enum charge charge)
{
	for (size_t i = stack.depth; i-- > 0;)
		if (charge == CHARGE_LEAF ||
		    profile_frame(profile, stack.frames[i])->file == file ||
		    profile_frame_kind(profile, stack.frames[i]) == FRAME_PYTHON)
			return i;
	return stack.depth;
}

static int compare_lines(const void *left, const void *right)
{
	return COMPARE(((const struct line_time *)left)->line,
		       ((const struct line_time *)right)->line);
}

static void time_lines(struct annotation *annotation, const struct profile *profile,
		       enum charge charge)
{
	cleanup(interner_clear) struct interner numbers = {}; /* like `lines` */
	autoarray ARRAY(uint32_t) last_samples = {}; /* from 1, so that recursion counts once */

	for (uint32_t i = 0; i < profile_sample_count(profile); i++) {
		const struct sample *sample = profile_sample(profile, i);
		struct stack stack = profile_stack(profile, sample->stack);
		size_t charged = charged_level(profile, stack, annotation->file, charge);
		bool is_innermost = true;

		for (size_t level = stack.depth; level-- > 0;) {
			const struct frame *frame = profile_frame(profile, stack.frames[level]);
			uint32_t id;

			if (frame->file != annotation->file || !frame->line)
				continue;
			id = interner_add(&numbers, &frame->line, sizeof(frame->line));
			if (id == annotation->lines.count) {
				array_push(&annotation->lines,
					   (struct line_time){.line = frame->line});
				array_push(&last_samples, 0);
			}
			if (TAKE(is_innermost, false))
				annotation->lines.items[id].innermost += sample->weight;
			if (level == charged)
				annotation->lines.items[id].self += sample->weight;
			if (TAKE(last_samples.items[id], i + 1) != i + 1)
				annotation->lines.items[id].total += sample->weight;
		}
	}
	array_sort(&annotation->lines, compare_lines);
}

int annotation_of(const struct profile *profile, const struct format_options *options,
		  struct annotation *ret, char **why)
{
	const char *name = options->listing.annotate, *path;
	struct annotation annotation = {};
	int r = find_file(profile, name, &annotation.file, why);

	if (r < 0)
		return r;
	time_lines(&annotation, profile, options->listing.charge);
	if (!annotation.lines.count) {
		*why = xstrdup("the profile has no line numbers in it. Record without --no-lines");
		return -ENODATA;
	}

	path = profile_string(profile, annotation.file);
	r = source_find(path, &options->source_folders, &annotation.source);
	if (r == -ENOENT)
		r = source_read(name, &annotation.source);
	annotation.source_error = r == -ENOENT ? source_read(path, &annotation.source) : r;
	*ret = annotation;
	return 0;
}

void annotation_clear(struct annotation *annotation)
{
	array_free(&annotation->lines);
	source_clear(&annotation->source);
}
