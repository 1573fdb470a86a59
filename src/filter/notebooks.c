#include "filter/notebooks.h"

#include <endian.h>
#include <glob.h>
#include <jansson.h>
#include <string.h>
#include <sys/stat.h>

#include "base/interner.h"
#include "base/log.h"
#include "base/memstream.h"
#include "base/text.h"
#include "base/units.h"
#include "output/file_names.h"
#include "profile/rewrite.h"

#define NOTEBOOK_MAX_SIZE MIB(256)
#define IPYKERNEL_SEED 0xc70f6907

struct cells {
	struct interner hashes;
	ARRAY(char *) names; /* numbered like those */
};

static void cells_clear(struct cells *cells)
{
	interner_clear(&cells->hashes);
	array_free_deep(&cells->names);
}

static uint32_t murmur2(const char *bytes, size_t size, uint32_t seed)
{
	const uint32_t m = 0x5bd1e995;
	uint32_t hash = seed ^ (uint32_t)size, word;

	for (; size >= sizeof(word); bytes += sizeof(word), size -= sizeof(word)) {
		memcpy(&word, bytes, sizeof(word));
		word = le32toh(word) * m;
		hash = hash * m ^ (word ^ word >> 24) * m;
	}
	if (size) {
		word = 0;
		memcpy(&word, bytes, size);
		hash = (hash ^ le32toh(word)) * m;
	}
	hash = (hash ^ hash >> 13) * m;
	return hash ^ hash >> 15;
}

/* The source is a string, or a list of its lines. */
static uint32_t hash_of_cell(const json_t *cell)
{
	const json_t *source = json_object_get(cell, "source");
	autofree char *text = NULL;
	size_t size;
	FILE *out = memstream_open(&text, &size);

	fputs(json_string_value(source) ?: "", out);
	for (size_t i = 0; i < json_array_size(source); i++)
		fputs(json_string_value(json_array_get(source, i)) ?: "", out);
	fclose(out);
	return murmur2(text, size, IPYKERNEL_SEED);
}

static void add_notebook(struct cells *cells, const char *path)
{
	cleanup(json_decrefp) json_t *notebook = NULL;
	json_error_t error = {.text = "it is no file of at most 256 MiB"};
	const json_t *list;
	struct stat status;

	if (stat(path, &status) == 0 && S_ISREG(status.st_mode) &&
	    (size_t)status.st_size <= NOTEBOOK_MAX_SIZE)
		notebook = json_load_file(path, JSON_ALLOW_NUL | JSON_DECODE_INT_AS_REAL, &error);
	if (!notebook)
		log_warning("skipped the notebook %s: %s", path, error.text);

	list = json_object_get(notebook, "cells");
	for (size_t i = 0; i < json_array_size(list); i++) {
		uint32_t hash = hash_of_cell(json_array_get(list, i));

		if (interner_add(&cells->hashes, &hash, sizeof(hash)) == cells->names.count)
			array_push(&cells->names,
				   xasprintf("<%s cell %zu>", path_basename(path), i + 1));
	}
}

static void add_folder(struct cells *cells, const char *folder)
{
	autofree char *pattern = NULL;
	cleanup(globfree) glob_t found = {};
	size_t size;
	FILE *out = memstream_open(&pattern, &size);

	for (; *folder; folder++)
		fprintf(out, "%s%c", strchr("\\*?[]{}", *folder) ? "\\" : "", *folder);
	fputs("/{,*/}*.ipynb", out);
	fclose(out);
	if (glob(pattern, GLOB_BRACE, NULL, &found) == GLOB_NOSPACE)
		out_of_memory();
	for (size_t i = 0; i < found.gl_pathc; i++)
		add_notebook(cells, found.gl_pathv[i]);
}

static void name_cell(const struct rewrite *rewrite, frame_id id, frame_list *out)
{
	const struct cells *cells = rewrite->context;
	struct frame frame = *profile_frame(rewrite->from, id);
	uint32_t hash, cell;
	bool is_known = file_cell_hash(profile_string(rewrite->from, frame.file), &hash) &&
			interner_find(&cells->hashes, &hash, sizeof(hash), &cell);

	frame = rewrite_import_frame(rewrite, id);
	if (is_known)
		frame.file = profile_add_string(rewrite->to, cells->names.items[cell]);
	array_push(out, profile_add_frame(rewrite->to, &frame));
}

static bool has_cells(const struct profile *profile)
{
	for (frame_id id = 0; id < profile_frame_count(profile); id++)
		if (file_cell_hash(profile_string(profile, profile_frame(profile, id)->file),
				   &(uint32_t){0}))
			return true;
	return false;
}

void notebooks_name_cells(const string_list *folders, struct profile **profile)
{
	cleanup(cells_clear) struct cells cells = {};
	struct rewrite rewrite = {.from = *profile, .frame = name_cell, .context = &cells};

	if (!has_cells(*profile))
		return;
	if (!folders->count) {
		log_info(
			"to name Jupyter's cells by their notebook, give its folder as --source-dir");
		return;
	}
	array_each(folder, folders)
		add_folder(&cells, *folder);
	rewrite.to = profile_new(profile_info(*profile));
	rewrite_run(&rewrite);
	profile_free(TAKE(*profile, rewrite.to));
}
