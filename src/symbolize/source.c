#include "symbolize/source.h"

#include <fcntl.h>

#include "symbolize/lookup.h"

struct symbol_source *symbol_source_new(struct elf_file *file, int root_fd, const char *path)
{
	struct symbol_source *source = xnew(struct symbol_source);

	source->references = 1;
	source->file = elf_file_ref(file);
	source->debug = debug_files_find(file, root_fd, path);
	source->path = xstrdup(path);
	return source;
}

struct symbol_source *symbol_source_from_perf_map(const struct perf_map_place *place)
{
	struct symbol_source *source = xnew(struct symbol_source);

	source->references = 1;
	source->perf_map = *place;
	source->perf_map.folder_fd = fcntl(place->folder_fd, F_DUPFD_CLOEXEC, 0);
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
		closep(&source->perf_map.folder_fd);
	elf_file_unref(source->file);
	debug_files_close(&source->debug);
	free(source->path);
	names_clear(&source->names);
	free(source);
}
