#include "output/file_names.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "base/interner.h"
#include "base/text.h"

struct file {
	string_id id, build_id;
	const char *path;
	size_t length;
	uint32_t name; /* the number of its usual one */
};

typedef ARRAY(struct file) file_list;

/* If the text starts with a folder that modules are imported from, what follows that. */
static const char *after_import_root(const char *text)
{
	const char *rest = text_after(text, "site-packages/") ?: text_after(text, "dist-packages/");
	size_t version_length;

	if (rest)
		return rest;
	rest = text_after(text, "lib/python") ?: text_after(text, "lib64/python");
	version_length = rest ? strspn(rest, DIGITS ".") : 0;
	if (!version_length)
		return NULL;
	return text_after(rest + version_length, "/") ?: text_after(rest + version_length, "t/");
}

const char *file_module_path(const char *path)
{
	const char *module = NULL;

	for (const char *slash; (slash = strchr(path, '/')); path = slash + 1)
		module = after_import_root(path) ?: module;
	return module && *module ? module : NULL;
}

bool file_cell_hash(const char *path, uint32_t *ret)
{
	const char *kernel = text_after(path_tail(path, 2), "ipykernel_");
	const char *name = kernel ? text_after(kernel + strspn(kernel, DIGITS), "/") : NULL;
	size_t length = name ? strspn(name, DIGITS) : 0;

	if (!length || strcmp(name + length, ".py") != 0)
		return false;
	*ret = (uint32_t)strtoul(name, NULL, 10);
	return true;
}

char *file_cell_name(const char *path)
{
	const char *count = text_after(path, "<ipython-input-");
	uint32_t hash;

	if (count)
		return xasprintf("<cell %.*s>", (int)strspn(count, DIGITS), count);
	return file_cell_hash(path, &hash) ? xasprintf("<cell %" PRIu32 ">", hash) : NULL;
}

string_id file_of_frame(const struct profile *profile, frame_id id)
{
	const struct frame *frame = profile_frame(profile, id);
	const struct mapping *mapping = profile_mapping(profile, frame->mapping);

	return mapping->kind == FRAME_PYTHON ? frame->file : mapping->path;
}

const char *file_usual_name(const struct profile *profile, frame_id id)
{
	const char *path = profile_string(profile, file_of_frame(profile, id));

	if (profile_frame_kind(profile, id) != FRAME_PYTHON)
		return path_basename(path);
	return file_module_path(path) ?: *path == '/' ? path_tail(path, 2) : path;
}

static size_t shared_end(const struct file *a, const struct file *b)
{
	size_t size = 0;

	while (size < MIN(a->length, b->length) &&
	       a->path[a->length - size - 1] == b->path[b->length - size - 1])
		size++;
	return size;
}

static int compare_backwards(const void *left, const void *right)
{
	const struct file *a = left, *b = right;
	size_t size = shared_end(a, b);

	if (size == MIN(a->length, b->length))
		return COMPARE(a->length, b->length);
	return COMPARE(a->path[a->length - size - 1], b->path[b->length - size - 1]);
}

/* Fills in the usual names, and lists the files that have more to show. */
static file_list list_files(const struct profile *profile, const char **names)
{
	cleanup(interner_clear) struct interner usual = {};
	file_list files = {};

	for (frame_id id = 0; id < profile_frame_count(profile); id++) {
		const struct mapping *mapping =
			profile_mapping(profile, profile_frame(profile, id)->mapping);
		string_id file = file_of_frame(profile, id);
		const char *path = profile_string(profile, file), *name;

		if (names[file])
			continue;
		name = names[file] = file_usual_name(profile, id);

		/* In a folded file, a program with a folder would read like a script. */
		if (name != path && (mapping->kind == FRAME_PYTHON || strstr(name, ".so")))
			array_push(&files,
				   (struct file){file, mapping->build_id, path, strlen(path),
						 interner_add(&usual, name, strlen(name))});
	}
	return files;
}

/* A new array that says of each usual name whether different files have it. Copies may share it. */
static bool *find_clashes(const file_list *files)
{
	autofree const struct file **holders = xcalloc(files->count, sizeof(*holders));
	bool *clashes = xcalloc(files->count, sizeof(*clashes));

	array_each(file, files) {
		const struct file *other = TAKE(holders[file->name], file);

		clashes[file->name] |=
			other && (!file->build_id || file->build_id != other->build_id);
	}
	return clashes;
}

const char **file_names_of(const struct profile *profile)
{
	const char **names = xcalloc(profile_string_count(profile), sizeof(*names));
	autoarray file_list files = list_files(profile, names);
	autofree bool *clashes = find_clashes(&files);

	/* Then no path ends more like a file's than one of its two neighbours does. */
	array_sort(&files, compare_backwards);
	for (size_t i = 0; i < files.count; i++) {
		const struct file *file = &files.items[i];
		size_t before = i ? shared_end(file, file - 1) : 0;
		size_t after = i + 1 < files.count ? shared_end(file, file + 1) : 0;
		const char *slash = memrchr(file->path, '/', file->length - MAX(before, after));

		if (clashes[file->name])
			names[file->id] = slash ? slash + 1 : file->path;
	}
	return names;
}
