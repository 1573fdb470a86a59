#include "elf/debugfile.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <zlib.h>

#include "base/root.h"
#include "base/text.h"
#include "elf/section.h"

#define DEBUG_FOLDER "/usr/lib/debug"
#define MAX_LINK_SIZE PATH_MAX

struct search {
	int root_fd, host_fd;
	char *folder; /* of the file that has the link; with a slash at its end */
};

/* Takes over `path`. The file must have this build ID, which may be empty. */
static struct elf_file *try_path(struct search *search, int root_fd, const char *build_id,
				 char *path)
{
	cleanup(elf_file_unrefp) struct elf_file *file = NULL;
	autofree char *owned = path;
	struct stat status;
	int fd = root_fd < 0 ? -1 : open_regular(root_find(root_fd, path, 0), &status);

	if (fd < 0 || elf_file_open(fd, &file) < 0 ||
	    strcmp(elf_file_info(file)->build_id, build_id) != 0)
		return NULL;
	path[path_basename(path) - path] = '\0';
	free(search->folder);
	search->folder = TAKE_PTR(owned);
	return TAKE_PTR(file);
}

/* The host is asked only for its own debug files, whatever path a target's file names. */
static struct elf_file *try_debug_folder(struct search *search, const char *build_id,
					 const char *folder, const char *name)
{
	autofree char *path = xasprintf(DEBUG_FOLDER "%s%s", folder, name);

	return try_path(search, search->root_fd, build_id, xstrdup(path))
		       ?: try_path(search, strstr(path, "/../") ? -1 : search->host_fd, build_id,
				   xstrdup(path));
}

static struct elf_file *by_build_id(struct search *search, const char *build_id)
{
	autofree char *name = NULL;

	if (strlen(build_id) < 4)
		return NULL;
	name = xasprintf("%.2s/%s.debug", build_id, build_id + 2);
	return try_debug_folder(search, build_id, "/.build-id/", name);
}

static struct elf_file *by_debuglink(struct search *search, struct cursor link,
				     const char *build_id, const char *own_name, uint32_t *crc)
{
	const char *name = cursor_string(&link), *folder = search->folder;
	struct elf_file *file = NULL;

	if (!name || strchr(name, '/') || folder[0] != '/' ||
	    !cursor_take(&link, 3 - strlen(name) % 4) || !cursor_read(&link, crc, sizeof(*crc)))
		return NULL;
	if (strcmp(name, own_name) != 0)
		file = try_path(search, search->root_fd, build_id, xasprintf("%s%s", folder, name));
	if (!file)
		file = try_path(search, search->root_fd, build_id,
				xasprintf("%s.debug/%s", folder, name));
	return file ?: try_debug_folder(search, build_id, folder, name);
}

static struct elf_file *find_shared(struct search *search, Elf *elf)
{
	struct cursor link = elf_section_read(elf, ".gnu_debugaltlink", MAX_LINK_SIZE);
	const char *path = cursor_string(&link), *below;
	autofree char *build_id = xcalloc(link.left + 1, 2);
	struct elf_file *file;

	if (!path || !link.left)
		return NULL;
	for (size_t i = 0; i < link.left; i++)
		snprintf(build_id + 2 * i, 3, "%02x", link.next[i]);

	file = by_build_id(search, build_id);
	if (file)
		return file;
	below = text_after(path, DEBUG_FOLDER "/");
	if (below)
		return try_debug_folder(search, build_id, "/", below);
	return try_path(search, search->root_fd, build_id,
			xasprintf("%s%s", path[0] == '/' ? "" : search->folder, path));
}

struct debug_files debug_files_find(const struct elf_file *file, int root_fd, const char *path)
{
	const char *build_id = elf_file_info(file)->build_id, *name = path_basename(path);
	autoclose int host_fd = open("/", O_PATH | O_CLOEXEC);
	struct search search = {root_fd, host_fd, xstrndup(path, name - path)};
	cleanup(elf_endp) Elf *elf = elf_file_begin(file);
	cleanup(elf_endp) Elf *described = NULL;
	struct debug_files files = {};
	GElf_Shdr header;

	if (!elf_section_find(elf, ".debug_info", &header)) {
		/* Before any other file is entered, which would be blamed if this one stalled. */
		struct cursor link = elf_section_read(elf, ".gnu_debuglink", MAX_LINK_SIZE);

		files.separate = by_build_id(&search, build_id)
					 ?: by_debuglink(&search, link, build_id, name, &files.crc);
		files.needs_crc = !build_id[0];
	}
	described = elf_file_begin(files.separate ?: file);
	files.shared = find_shared(&search, described);
	free(search.folder);
	return files;
}

void debug_files_lend(const struct debug_files *files, struct message *request)
{
	message_add(request, *files);
	elf_file_lend(files->separate, request);
	elf_file_lend(files->shared, request);
}

void debug_files_give(struct debug_files *files, struct message *reply)
{
	message_add(reply, *files);
	elf_file_give(files->separate, reply);
	elf_file_give(files->shared, reply);
}

struct debug_files debug_files_take(struct cursor *from)
{
	struct debug_files files = {};

	message_take(from, files);
	files.separate = elf_file_take(from);
	files.shared = elf_file_take(from);
	return files;
}

void debug_files_close(struct debug_files *files)
{
	elf_file_unref(TAKE_PTR(files->separate));
	elf_file_unref(TAKE_PTR(files->shared));
}

bool debug_files_verify(const struct debug_files *files)
{
	cleanup(elf_endp) Elf *elf = NULL;
	const char *bytes;
	size_t size;

	if (!files->separate || elf_file_changed(files->separate))
		return false;
	if (!files->needs_crc)
		return true;
	elf = elf_file_map(files->separate);
	bytes = elf_rawfile(elf, &size);
	return bytes && crc32_z(0, (const Bytef *)bytes, size) == files->crc;
}
