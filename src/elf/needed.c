#include "elf/needed.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <string.h>

#include "base/alloc.h"
#include "base/stall.h"
#include "base/text.h"
#include "elf/section.h"

#define MAX_TABLE_SIZE (16 << 20)
#define USUAL_FOLDERS "/usr/local/lib:/usr/lib"

static const char *string_at(struct cursor strings, uint64_t offset)
{
	if (offset >= strings.left)
		return "";
	strings.next += offset;
	strings.left -= offset;
	return cursor_string(&strings) ?: "";
}

static char *real_folder_of(const char *path)
{
	autofree char *real = NULL;

	stall_name("%s", path);
	real = realpath(path, NULL);
	return xstrdup(real ? dirname(real) : "");
}

static int search(char *folders, const char *origin, const char *name)
{
	int handle = -1;

	for (char *folder; handle < 0 && (folder = strsep(&folders, ":"));) {
		const char *rest = text_after(folder, "$ORIGIN") ?: text_after(folder, "${ORIGIN}");
		autofree char *path =
			xasprintf("%s%s/%s", rest ? origin : "", rest ?: folder, name);

		stall_name("%s", path);
		handle = *folder ? open(path, O_PATH | O_CLOEXEC) : -1;
	}
	return handle < 0 ? -ENOENT : handle;
}

int elf_find_needed(const struct elf_file *program, const char *path,
		    bool (*is_wanted)(const char *name))
{
	cleanup(elf_endp) Elf *elf = elf_file_begin(program);
	autofree char *origin = NULL, *system = NULL, *folders = NULL;
	const char *name = NULL, *run_path = "";
	struct cursor entries, strings;
	Elf64_Dyn entry;

	if (!elf || elf_file_info(program)->is_32_bit)
		return -ENOENT;
	entries = elf_section_read(elf, ".dynamic", MAX_TABLE_SIZE);
	strings = elf_section_read(elf, ".dynstr", MAX_TABLE_SIZE);
	while (cursor_read(&entries, &entry, sizeof(entry)) && entry.d_tag != DT_NULL) {
		if (entry.d_tag == DT_RUNPATH || (entry.d_tag == DT_RPATH && !*run_path))
			run_path = string_at(strings, entry.d_un.d_val);
		else if (entry.d_tag == DT_NEEDED && !name &&
			 is_wanted(string_at(strings, entry.d_un.d_val)))
			name = string_at(strings, entry.d_un.d_val);
	}
	if (!name)
		return -ENOENT;

	/* Each distribution has its own folder for libraries, and keeps the loader there. */
	system = real_folder_of(string_at(elf_section_read(elf, ".interp", MAX_TABLE_SIZE), 0));
	origin = real_folder_of(path);
	folders = xasprintf("%s:%s:" USUAL_FOLDERS, run_path, system);
	return search(folders, origin, name);
}

/* The note is in each of its programs, and its symbols' versions are in each library. */
bool elf_may_use_glibc(const struct elf_file *file)
{
	static const char version[] = "GLIBC_2";
	cleanup(elf_endp) Elf *elf = elf_file_begin(file);
	struct cursor strings = elf_section_read(elf, ".dynstr", MAX_TABLE_SIZE);
	GElf_Shdr header;

	return !elf_section_find(elf, ".text", &header) ||
	       elf_section_find(elf, ".note.ABI-tag", &header) ||
	       (strings.left && memmem(strings.next, strings.left, version, strlen(version)));
}
