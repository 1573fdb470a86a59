#include "output/imports.h"

#include <fnmatch.h>
#include <string.h>

#include "base/interner.h"
#include "base/text.h"
#include "output/file_names.h"
#include "output/own_code.h"
#include "profile/rewrite.h"

/* Until its code runs, nothing on the stack names the module that is being imported. */
#define MARKER_LOADING "[finding and loading]"

enum part {
	PART_NONE,
	PART_MACHINERY,
	PART_MODULE,	/* a module's own code */
	PART_EXTENSION, /* the same, if the machinery has called it */
};

struct importer {
	const struct profile *profile;
	enum part *parts;		 /* by frame */
	bool has_machinery;		 /* in Python 2 it is C */
	struct interner packages, roots; /* folders: with an __init__.py, and of scripts */
	frame_id *modules; /* by frame: 1 + its module's frame, once it has been needed */
};

static void importer_clear(struct importer *importer)
{
	free(importer->parts);
	free(importer->modules);
	interner_clear(&importer->packages);
	interner_clear(&importer->roots);
}

static bool matches(const char *pattern, const char *text)
{
	return fnmatch(pattern, text, FNM_EXTMATCH) == 0;
}

static const char *path_of(const struct profile *profile, frame_id id)
{
	return profile_string(profile, file_of_frame(profile, id));
}

static enum part part_of(const struct profile *profile, frame_id id)
{
	const char *name = profile_string(profile, profile_frame(profile, id)->name);
	const char *path = path_of(profile, id);

	if (profile_frame_kind(profile, id) != FRAME_PYTHON)
		return matches("*.@(abi3|*-*-linux-*).so", path) ? PART_EXTENSION : PART_NONE;
	if (strcmp(name, "<module>") == 0)
		return matches("@(*.py?(c)|<frozen *>)", path) ? PART_MODULE : PART_NONE;
	return matches("@(<frozen importlib._bootstrap*>|*importlib/_bootstrap*.py)", path)
		       ? PART_MACHINERY
		       : PART_NONE;
}

/* The length of a path without its last component, but with the slash before that. */
static size_t folder_length(const char *path, size_t length)
{
	const char *slash = length ? memrchr(path, '/', length - 1) : NULL;

	return slash ? slash + 1 - path : 0;
}

static bool has(const struct interner *folders, const char *path, size_t length)
{
	return interner_find(folders, path, length, &(uint32_t){0});
}

/* sys.path isn't known, but it has the folders of scripts and of the outermost packages. */
static void find_folders(struct importer *importer)
{
	const struct profile *profile = importer->profile;

	for (frame_id id = 0; id < profile_frame_count(profile); id++) {
		const char *path = path_of(profile, id);

		if (strcmp(path_basename(path), "__init__.py") == 0)
			interner_add(&importer->packages, path, path_basename(path) - path);
	}
	for (stack_id id = 0; id < profile_stack_count(profile); id++) {
		struct stack stack = profile_stack(profile, id);
		size_t i = 0;

		while (i < stack.depth &&
		       profile_frame_kind(profile, stack.frames[i]) != FRAME_PYTHON)
			i++;
		if (i < stack.depth && importer->parts[stack.frames[i]] == PART_MODULE) {
			const char *path = path_of(profile, stack.frames[i]);

			interner_add(&importer->roots, path, path_basename(path) - path);
		}
	}
}

/* The end of a path that spells its module's name. */
static const char *importable_path(const struct importer *importer, const char *path)
{
	const char *installed = installed_path(path);
	size_t folder = path_basename(path) - path, root = 0;

	if (installed)
		return text_after(installed, "lib-dynload/") ?: installed;
	if (*path != '/')
		return text_after(path, "./") ?: path;

	/* An empty __init__.py gets no samples, so there may be gaps between the known packages. */
	for (; folder > 1; folder = folder_length(path, folder)) {
		if (has(&importer->roots, path, folder))
			return path + folder;
		if (has(&importer->packages, path, folder))
			root = folder_length(path, folder);
	}
	return root ? path + root : path_basename(path);
}

static char *module_name(const struct importer *importer, const char *path)
{
	const char *frozen = text_after(path, "<frozen ");
	char *name, *base;

	if (frozen)
		return xstrndup(frozen, strcspn(frozen, ">"));
	name = xstrdup(importable_path(importer, path));
	base = (char *)path_basename(name);
	base[strcspn(base, ".")] = '\0';
	if (base != name && strcmp(base, "__init__") == 0)
		base[-1] = '\0';
	for (char *slash = name; (slash = strchr(slash, '/'));)
		*slash = '.';
	return name;
}

static frame_id module_of(const struct rewrite *rewrite, frame_id id)
{
	const struct importer *importer = rewrite->context;

	if (!importer->modules[id]) {
		autofree char *name = module_name(importer, path_of(rewrite->from, id));

		importer->modules[id] = 1 + profile_add_marker(rewrite->to, FRAME_PYTHON, name);
	}
	return importer->modules[id] - 1;
}

/* Lists the frames that stand for modules. Returns whether the stack is that of an import. */
static bool find_modules(const struct importer *importer, struct stack stack, frame_list *out)
{
	bool is_loading = false, has_caller = false, follows_machinery = false;

	for (size_t i = 0; i < stack.depth; i++) {
		frame_id id = stack.frames[i];
		enum part part = importer->parts[id];
		bool is_imported = importer->has_machinery ? is_loading : has_caller;

		if ((part == PART_MODULE && is_imported) ||
		    (part == PART_EXTENSION && follows_machinery)) {
			array_push(out, id);
			is_loading = follows_machinery = false;
		}
		is_loading |= part == PART_MACHINERY;
		if (profile_frame_kind(importer->profile, id) == FRAME_PYTHON) {
			follows_machinery = part == PART_MACHINERY;
			has_caller |= !text_ends_with(path_of(importer->profile, id), "runpy.py");
		}
	}
	return out->count || is_loading;
}

static bool is_import(const struct rewrite *rewrite, struct sample *sample)
{
	autoarray frame_list modules = {};

	return find_modules(rewrite->context, profile_stack(rewrite->from, sample->stack),
			    &modules);
}

static void list_modules(const struct rewrite *rewrite, struct stack stack, frame_list *out)
{
	find_modules(rewrite->context, stack, out);
	array_each(frame, out)
		*frame = module_of(rewrite, *frame);
}

struct profile *profile_imports(const struct profile *profile)
{
	uint32_t count = profile_frame_count(profile);
	cleanup(importer_clear) struct importer importer = {
		.profile = profile,
		.parts = xcalloc(count, sizeof(enum part)),
		.modules = xcalloc(count, sizeof(frame_id)),
	};
	struct rewrite rewrite = {
		.from = profile,
		.to = profile_new(profile_info(profile)),
		.sample = is_import,
		.stack = list_modules,
		.if_empty = MARKER_LOADING,
		.context = &importer,
	};

	for (frame_id id = 0; id < count; id++) {
		importer.parts[id] = part_of(profile, id);
		importer.has_machinery |= importer.parts[id] == PART_MACHINERY;
	}
	find_folders(&importer);
	rewrite_run(&rewrite);
	return rewrite.to;
}
