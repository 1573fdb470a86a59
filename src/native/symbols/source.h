/* What the native frames of one file are named from, long after its processes have gone. */
#pragma once

#include "elf/debugfile.h"
#include "native/jit/perfmap.h"

struct symbol_source;

/* Takes a reference to the file, and takes over its debug files. */
struct symbol_source *symbol_source_new(struct elf_file *file, struct debug_files debug,
					const char *path);

/* For addresses in a process's JIT code. Takes over the folder, and opens no map yet. */
struct symbol_source *symbol_source_from_perf_map(const struct perf_map_path *path);

/* Any thread may take and drop references. */
struct symbol_source *symbol_source_ref(struct symbol_source *source);
void symbol_source_unref(struct symbol_source *source);
DEFINE_CLEANUP(struct symbol_source *, symbol_source_unref);
