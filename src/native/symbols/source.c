#include "native/symbols/source.h"

#include "native/symbols/lookup.h"

struct symbol_source *symbol_source_new(struct elf_file *file, struct debug_files debug,
					const char *path)
{
	struct symbol_source *source = xnew(struct symbol_source);

	source->references = 1;
	source->file = elf_file_ref(file);
	source->debug = debug;
	source->path = xstrdup(path);
	return source;
}

struct symbol_source *symbol_source_from_perf_map(const struct perf_map_path *path)
{
	struct symbol_source *source = xnew(struct symbol_source);

	source->references = 1;
	source->perf_map = *path;
	return source;
}

struct symbol_source *symbol_source_ref(struct symbol_source *source)
{
	source->references++;
	return source;
}

void symbol_source_unref(struct symbol_source *source)
{
	if (!source || --source->references)
		return;
	if (!source->file)
		held_close(&source->perf_map.folder);
	elf_file_unref(source->file);
	debug_files_close(&source->debug);
	free(source->path);
	names_clear(&source->names);
	free(source);
}
