#include "process/unreadable.h"

#include <string.h>

#include "base/log.h"
#include "base/text.h"

void warn_of_unreadable(const struct region *region, const char *problem, struct interner *unopened)
{
	struct mapped_file *file = region->file;
	const char *name = path_basename(file->path);

	if (TAKE(file->reported, true))
		return;
	/* Each process has a mapped_file of its own for one that can't be opened. */
	if (!file->elf && interner_find(unopened, name, strlen(name), &(uint32_t){0}))
		return;
	if (!file->elf)
		interner_add(unopened, name, strlen(name));
	log_warning("%s (%s) will show %s frames only: %s", file->path, file->interpreter->name,
		    region->readable ? "native" : "kernel", problem);
}

void warn_of_lacks(struct mapped_file *file)
{
	for (size_t i = 0; i < MAX_LACKS && file->interpreter->lacks[i]; i++)
		log_warning("%s (%s) will show no %s", file->path, file->interpreter->name,
			    TAKE(file->interpreter->lacks[i], NULL));
}
