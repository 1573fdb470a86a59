#include "daemon/store/inventory.h"

#include <dirent.h>
#include <fcntl.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>
#include <xxhash.h>

#include "base/units.h"

/* On average so many files are looked at for each use, which finds those changed in place. */
#define FILES_PER_USE 64

void inventory_clear(struct inventory *inventory)
{
	array_free(&inventory->files);
	*inventory = (struct inventory){};
}

static DIR *open_listing(int folder_fd)
{
	return fdopendir(openat(folder_fd, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC));
}

static uint64_t modified_at(int folder_fd)
{
	struct stat status;

	return fstat(folder_fd, &status) < 0 ? 0 : timespec_to_ns(status.st_mtim);
}

/* 0 for the files that come and go beside profiles. */
static uint64_t hash_of(const char *name)
{
	return stored_name_has_prefix(name) ? XXH3_64bits(name, strlen(name)) : 0;
}

/* Files from the future were written before the clock was set back, so they are the older ones. */
static int oldest_first(const void *left, const void *right)
{
	const struct stored_file *a = left, *b = right;

	if (a->from_the_future != b->from_the_future)
		return a->from_the_future ? -1 : 1;
	return stored_name_compare(&a->name, &b->name);
}

bool is_own_file(int folder_fd, const char *name, struct stat *status)
{
	return fstatat(folder_fd, name, status, AT_SYMLINK_NOFOLLOW) == 0 &&
	       S_ISREG(status->st_mode) && status->st_uid == geteuid();
}

void inventory_read(struct inventory *inventory, int folder_fd, time_t now)
{
	cleanup(closedirp) DIR *listing = open_listing(folder_fd);

	inventory_clear(inventory);
	inventory->modified_ns = modified_at(folder_fd);
	for (struct dirent *entry; listing && (entry = readdir(listing));) {
		struct stored_name name;
		struct stat status;

		inventory->names += hash_of(entry->d_name);
		if (!stored_name_parse(entry->d_name, &name) ||
		    !is_own_file(folder_fd, entry->d_name, &status))
			continue;
		array_push(&inventory->files,
			   (struct stored_file){name, status.st_size,
						timespec_to_ns(status.st_mtim), name.start > now});
		inventory->newest = MAX(inventory->newest, name.start);
	}
	array_sort(&inventory->files, oldest_first);
	inventory->uses_left =
		inventory->newest <= now ? inventory->files.count / FILES_PER_USE : 0;
}

void inventory_shorten(struct inventory *inventory)
{
	const struct stored_file *files = inventory->files.items;
	size_t profiles = 0, kept = 0;

	for (size_t i = 0; i < inventory->files.count; i++) {
		bool is_first = !i || stored_name_compare(&files[i].name, &files[i - 1].name) != 0;

		profiles += is_first;
		if (profiles <= 2 * inventory->uses_left) {
			kept++;
		} else {
			inventory->other_profiles += is_first;
			inventory->other_bytes += files[i].size;
		}
	}
	inventory->files.count = kept;
	array_shrink(&inventory->files);
}

bool inventory_renew(struct inventory *inventory, int folder_fd, time_t now)
{
	cleanup(closedirp) DIR *listing = NULL;
	uint64_t names = 0, modified_ns = modified_at(folder_fd);

	if (!inventory->uses_left || now < inventory->newest)
		return false;
	inventory->uses_left--;
	if (TAKE(inventory->modified_ns, modified_ns) == modified_ns && modified_ns)
		return true;
	listing = open_listing(folder_fd);
	for (struct dirent *entry; listing && (entry = readdir(listing));)
		names += hash_of(entry->d_name);
	return names == inventory->names;
}

void inventory_begin_change(struct inventory *inventory, int folder_fd)
{
	if (inventory->modified_ns != modified_at(folder_fd))
		inventory->modified_ns = 0;
}

void inventory_end_change(struct inventory *inventory, int folder_fd)
{
	if (inventory->modified_ns)
		inventory->modified_ns = modified_at(folder_fd);
}

void inventory_note_added(struct inventory *inventory, const struct stored_name *name,
			  uint64_t size)
{
	autofree char *text = stored_name_format(name);
	size_t count = inventory->files.count;

	if (count && stored_name_compare(name, &inventory->files.items[count - 1].name) <= 0)
		inventory->uses_left = 0;
	inventory->names += hash_of(text);
	inventory->newest = MAX(inventory->newest, name->start);
	inventory->other_profiles += name->format == &pprof_format;
	inventory->other_bytes += size;
}

void inventory_note_deleted(struct inventory *inventory, const char *name)
{
	inventory->names -= hash_of(name);
}
