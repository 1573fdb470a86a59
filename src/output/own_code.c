#include "output/own_code.h"

#include <fnmatch.h>
#include <string.h>

#include "base/text.h"
#include "output/file_names.h"
#include "output/pattern.h"

enum verdict {
	UNKNOWN,
	OWN,
	FOREIGN,
};

/* Where other interpreters keep their standard library, and archives that are imported from. */
static const char *const other_roots[] = {
	"*/lib/py*[0-9].[0-9]*/",
	"*/lib-python/[0-9]*/",
	"*/lib_py*/",
	"*/python[0-9]*.zip/",
	"*.egg/",
};

const char *installed_path(const char *path)
{
	const char *module = file_module_path(path);

	for (const char *end = path; !module && (end = strchr(end, '/'));) {
		autofree char *folder = xstrndup(path, ++end - path);

		for (size_t i = 0; i < ARRAY_SIZE(other_roots); i++)
			if (fnmatch(other_roots[i], folder, 0) == 0)
				return end;
	}
	return module;
}

/* `<frozen os>`, `<string>` and the like are made up, but not what the user has typed in. */
static bool is_generated(const char *path)
{
	return *path == '<' &&
	       fnmatch("<@(stdin|console|*cell *|?(i)python-input-*)>", path, FNM_EXTMATCH) != 0;
}

/* `venv/bin/gunicorn`, which only calls into a package in `venv/lib`. */
static bool is_entry_point(const struct profile *profile, const struct frame *frame)
{
	const char *path = profile_string(profile, frame->file), *tail = path_tail(path, 2);
	autofree char *library = NULL;

	if (!text_after(tail, "bin/") || text_ends_with(path, ".py") ||
	    strcmp(profile_string(profile, frame->name), "<module>") != 0)
		return false;
	library = xasprintf("%.*slib", (int)(tail - path), path);
	for (frame_id id = 0; id < profile_frame_count(profile); id++) {
		const char *other = profile_string(profile, profile_frame(profile, id)->file);

		if (text_after(other, library) && installed_path(other))
			return true;
	}
	return false;
}

/* `shop` must not match all that is installed in /srv/shop/venv. */
static bool names_file(const struct pattern *pattern, const char *path)
{
	const char *module = installed_path(path);
	autofree char *root = module ? xstrndup(path, module - path) : NULL;

	if (module && pattern_is_in(pattern, module))
		return true;
	return pattern_is_in(pattern, path) && !(root && pattern_is_in(pattern, root));
}

static bool is_own_file(const char *path, const struct pattern *patterns, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (names_file(&patterns[i], path))
			return true;
	return !count && !is_generated(path) && !installed_path(path);
}

bool *own_code_frames(const struct profile *profile, const string_list *patterns)
{
	autofree enum verdict *files = xcalloc(profile_string_count(profile), sizeof(*files));
	autofree struct pattern *compiled = xcalloc(patterns->count, sizeof(*compiled));
	bool *own = xcalloc(profile_frame_count(profile), sizeof(*own));
	size_t count = patterns->count;

	for (size_t i = 0; i < count; i++)
		pattern_init(&compiled[i], patterns->items[i]);
	for (frame_id id = 0; id < profile_frame_count(profile); id++) {
		const struct frame *frame = profile_frame(profile, id);
		const char *path = profile_string(profile, frame->file);

		if (!frame->file || profile_frame_kind(profile, id) != FRAME_PYTHON)
			continue;
		if (files[frame->file] == UNKNOWN)
			files[frame->file] = is_own_file(path, compiled, count) ? OWN : FOREIGN;
		own[id] = files[frame->file] == OWN;
		if (own[id] && is_entry_point(profile, frame))
			own[id] = count && is_own_file(path_tail(path, 2), compiled, count);
	}
	for (size_t i = 0; i < count; i++)
		pattern_clear(&compiled[i]);
	return own;
}

uint64_t own_code_rank(const char *function, uint64_t weight)
{
	return weight && strcmp(function, MARKER_NO_OWN_CODE) == 0 ? 1 : weight;
}
