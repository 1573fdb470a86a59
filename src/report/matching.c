#include "report/matching.h"

#include <string.h>
#include <sys/param.h>

#include "base/text.h"
#include "output/file_names.h"
#include "output/function_names.h"
#include "report/moves.h"
#include "report/versions.h"

struct matching {
	const struct profile *profiles[SIDE_COUNT];
	struct compared_files files;
	uint32_t *file_of_string[SIDE_COUNT]; /* plus one */
	unsigned *qualified_sides; /* by file: those that have a name like `Ledger.settle` */
};

/* One side's use of a path. */
struct use {
	enum side side;
	frame_id frame;
};

static const char *path_of(const struct profile *profile, frame_id id)
{
	return profile_string(profile, file_of_frame(profile, id));
}

/* From Python 3.11, the standard library's `runpy.py` is `<frozen runpy>`. */
static char *thawed(const char *path)
{
	const char *frozen = text_after(path, "<frozen ");
	autofree char *module = NULL;

	if (!frozen)
		return xstrdup(path);
	module = xstrndup(frozen, strcspn(frozen, ">"));
	for (char *dot = module; (dot = strchr(dot, '.'));)
		*dot = '/';
	return xasprintf("<frozen>/lib/python3/%s.py", module);
}

static struct compared_file describe(const char *key, enum frame_kind kind)
{
	struct compared_file file = {key, path_basename(key), .shared_with_callers = SIZE_MAX};
	const char *module = file_module_path(key), *script = path_tail(key, 2);

	if (module) {
		file.origin = strstr(key, "-packages/") ? ORIGIN_PACKAGE : ORIGIN_STANDARD_LIBRARY;
		file.name = module;
	} else if (kind != FRAME_PYTHON) {
		if (kind == FRAME_INTERPRETER || text_after(file.name, "lib"))
			file.origin = ORIGIN_LIBRARY;
	} else if (text_after(script, "bin/") && !text_ends_with(script, ".py")) {
		file.origin = ORIGIN_SCRIPT;
		file.name = script;
	}
	return file;
}

/* Of several releases on the side that comes last, the latest gives the path. */
static void add_file(struct matching *matching, struct use use, const char *key)
{
	const struct profile *profile = matching->profiles[use.side];
	struct compared_files *files = &matching->files;
	uint32_t id = interner_add(&files->keys, key, strlen(key));
	const char *path = path_of(profile, use.frame);
	struct compared_file *file;

	if (id == files->all.count)
		array_push(&files->all, describe(interner_get(&files->keys, id, NULL),
						 profile_frame_kind(profile, use.frame)));
	file = &files->all.items[id];
	if (!(file->sides & ON(use.side)) || strverscmp(path, file->path) > 0)
		file->path = path;
	file->sides |= ON(use.side);
	matching->file_of_string[use.side][file_of_frame(profile, use.frame)] = id + 1;
}

static void list_files(struct matching *matching)
{
	autoarray versioned_path_list paths = {};
	autoarray ARRAY(struct use) uses = {}; /* numbered like `paths` */

	for (enum side side = 0; side < SIDE_COUNT; side++) {
		const struct profile *profile = matching->profiles[side];
		autofree bool *is_listed = xcalloc(profile_string_count(profile), sizeof(bool));

		for (frame_id id = 0; id < profile_frame_count(profile); id++) {
			string_id file = file_of_frame(profile, id);
			bool is_native = profile_frame_kind(profile, id) != FRAME_PYTHON;

			if (!file || TAKE(is_listed[file], true))
				continue;
			array_push(&uses, (struct use){side, id});
			array_push(&paths, (struct versioned_path){thawed(path_of(profile, id)),
								   ON(side), is_native});
		}
	}
	versions_blank(&paths);
	for (size_t i = 0; i < paths.count; i++) {
		add_file(matching, uses.items[i], paths.items[i].text);
		free(paths.items[i].text);
	}
}

static struct compared_file *file_of(const struct matching *matching, enum side side, frame_id id)
{
	uint32_t number =
		matching->file_of_string[side][file_of_frame(matching->profiles[side], id)];
	struct compared_file *file = number ? &matching->files.all.items[number - 1] : NULL;

	return file && file->moved_to ? file->moved_to : file;
}

static const char *name_of(const struct profile *profile, frame_id id)
{
	return profile_string(profile, profile_frame(profile, id)->name);
}

static void list_functions(struct matching *matching, enum side side)
{
	for (frame_id id = 0; id < profile_frame_count(matching->profiles[side]); id++) {
		struct compared_file *file = file_of(matching, side, id);
		const char *name = name_of(matching->profiles[side], id);

		if (file && *name)
			interner_add(&file->functions[side], name, strlen(name));
	}
}

static void note_callers(struct matching *matching, enum side side)
{
	const struct profile *profile = matching->profiles[side];
	autofree struct compared_file **own = xcalloc(profile_frame_count(profile), sizeof(*own));

	for (frame_id id = 0; id < profile_frame_count(profile); id++) {
		struct compared_file *file = file_of(matching, side, id);

		if (file && file->origin == ORIGIN_OWN && *file->key != '<' &&
		    profile_frame_kind(profile, id) == FRAME_PYTHON)
			own[id] = file;
	}
	for (stack_id id = 0; id < profile_stack_count(profile); id++) {
		struct stack stack = profile_stack(profile, id);
		const struct compared_file *first = NULL;

		for (size_t i = 0; i < stack.depth; i++) {
			struct compared_file *file = own[stack.frames[i]];
			size_t shared = 0;

			first = first ?: file;
			if (!file || file == first || file->sides == ON_BOTH)
				continue;
			while (file->key[shared] == first->key[shared])
				shared++;
			file->shared_with_callers = MIN(file->shared_with_callers, shared);
		}
	}
}

static void note_qualified(struct matching *matching, enum side side)
{
	for (frame_id id = 0; id < profile_frame_count(matching->profiles[side]); id++) {
		const struct compared_file *file = file_of(matching, side, id);

		if (file && strchr(name_of(matching->profiles[side], id), '.'))
			matching->qualified_sides[file - matching->files.all.items] |= ON(side);
	}
}

struct matching *matching_new(const struct profile *base, const struct profile *now)
{
	struct matching *matching = xnew(struct matching);

	*matching = (struct matching){
		.profiles = {base, now},
		.file_of_string = {xcalloc(profile_string_count(base), sizeof(uint32_t)),
				   xcalloc(profile_string_count(now), sizeof(uint32_t))},
	};
	list_files(matching);
	for (enum side side = 0; side < SIDE_COUNT; side++) {
		list_functions(matching, side);
		note_callers(matching, side);
	}
	moves_find(&matching->files);

	matching->qualified_sides = xcalloc(matching->files.all.count, sizeof(unsigned));
	for (enum side side = 0; side < SIDE_COUNT; side++)
		note_qualified(matching, side);
	return matching;
}

void matching_free(struct matching *matching)
{
	if (!matching)
		return;
	for (enum side side = 0; side < SIDE_COUNT; side++) {
		array_each(file, &matching->files.all)
			interner_clear(&file->functions[side]);
		free(matching->file_of_string[side]);
	}
	array_free(&matching->files.all);
	interner_clear(&matching->files.keys);
	free(matching->qualified_sides);
	free(matching);
}

const char *matching_path(const struct matching *matching, enum side side, frame_id id)
{
	const struct compared_file *file = file_of(matching, side, id);

	return file ? file->path : "";
}

/* Before Python 3.11 a function's name lacks its class. Then so does the other side's. */
const char *matching_name(const struct matching *matching, enum side side, frame_id id)
{
	const struct compared_file *file = file_of(matching, side, id);
	const char *name = name_of(matching->profiles[side], id), *bare = function_bare_name(name);
	enum side other = side == SIDE_NOW ? SIDE_BASE : SIDE_NOW;

	if (!file || profile_frame_kind(matching->profiles[side], id) != FRAME_PYTHON ||
	    matching->qualified_sides[file - matching->files.all.items] & ON(other))
		return name;
	return compared_file_has(file, other, bare) && !compared_file_has(file, side, bare) ? bare
											    : name;
}
