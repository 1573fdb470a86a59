/* Both ways of listing mappings, on this process. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/alloc.h"
#include "proc/maps.h"
#include "unit/unit.h"

#define PAGE 4096

/* What ioctl() fails with: nothing, an older kernel's answer, and a security policy's. */
static const int refusals[] = {0, ENOTTY, EACCES};
static int refusal;

int ioctl(int fd, unsigned long request, void *argument);

int ioctl(int fd, unsigned long request, void *argument)
{
	if (!refusal)
		return (int)syscall(SYS_ioctl, fd, request, argument);
	errno = refusal;
	return -1;
}

static bool kernel_has_query(void)
{
	struct utsname system;

	assert_int_equal(uname(&system), 0);
	return strverscmp(system.release, "6.11") >= 0;
}

struct search {
	uint64_t start;
	int visits;
	struct map_entry entry;
	char path[64];
};

static void note(void *context, const struct map_entry *entry)
{
	struct search *search = context;

	if (entry->start != search->start)
		return;
	search->visits++;
	search->entry = *entry;
	snprintf(search->path, sizeof(search->path), "%s", entry->path);
}

static struct search find(const void *start)
{
	struct search search = {.start = (uintptr_t)start};

	assert_int_equal(maps_read(getpid(), note, &search), 0);
	return search;
}

TEST(only_code_is_listed_with_its_file)
{
	autoclose int fd = memfd_create("a name", 0);
	char *file = mmap(NULL, 3 * PAGE, PROT_READ | PROT_EXEC, MAP_PRIVATE, fd, 2 * PAGE);
	char *data = mmap(NULL, 3 * PAGE, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct stat status;

	assert_int_equal(fstat(fd, &status), 0);
	assert_int_equal(mprotect(data + PAGE, PAGE, PROT_READ | PROT_EXEC), 0);
	for (size_t i = 0; i < ARRAY_SIZE(refusals); i++) {
		struct search mapped, jit;

		refusal = refusals[i];
		mapped = find(file);
		jit = find(data + PAGE);
		assert_int_equal(mapped.visits, 1);
		assert_int_equal(mapped.entry.end, (uintptr_t)file + 3 * PAGE);
		assert_int_equal(mapped.entry.offset, 2 * PAGE);
		assert_int_equal(mapped.entry.file.device, status.st_dev);
		assert_int_equal(mapped.entry.file.inode, status.st_ino);
		assert_string_equal(mapped.path, "/memfd:a name (deleted)");

		assert_int_equal(jit.visits, 1);
		assert_int_equal(jit.entry.file.inode, 0);
		assert_string_equal(jit.path, "");
		assert_int_equal(find(data + 2 * PAGE).visits, 0);
		assert_string_equal(find((void *)getauxval(AT_SYSINFO_EHDR)).path, "[vdso]");
	}
	munmap(file, 3 * PAGE);
	munmap(data, 3 * PAGE);
}

/* Maps a file that lies so many folders down, and removes them again. */
static void *map_below(int folder_fd, int depth)
{
	char name[NAME_MAX + 1] = "";
	autoclose int fd = -1;
	void *mapping;

	memset(name, 'x', NAME_MAX);
	if (depth) {
		assert_int_equal(mkdirat(folder_fd, name, 0700), 0);
		fd = openat(folder_fd, name, O_PATH);
		mapping = map_below(fd, depth - 1);
	} else {
		fd = openat(folder_fd, name, O_RDWR | O_CREAT, 0600);
		mapping = mmap(NULL, PAGE, PROT_READ | PROT_EXEC, MAP_PRIVATE, fd, 0);
	}
	assert_int_equal(unlinkat(folder_fd, name, depth ? AT_REMOVEDIR : 0), 0);
	return mapping;
}

TEST(a_path_that_is_too_long_hides_no_mapping)
{
	char folder[] = "/tmp/brood-maps-XXXXXX";
	autoclose int fd = open(mkdtemp(folder), O_PATH);
	void *mapping = map_below(fd, PATH_MAX / NAME_MAX + 1);

	rmdir(folder);
	for (size_t i = 0; i < ARRAY_SIZE(refusals); i++) {
		refusal = refusals[i];
		assert_int_not_equal(find(mapping).entry.file.inode, 0);
		/* Only the query says this, so it also shows that the query is used. */
		assert_int_equal(strcmp(find(mapping).path, "//toolong") == 0,
				 !refusal && kernel_has_query());
		assert_int_equal(find((void *)getauxval(AT_SYSINFO_EHDR)).visits, 1);
	}
	munmap(mapping, PAGE);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(only_code_is_listed_with_its_file),
		cmocka_unit_test(a_path_that_is_too_long_hides_no_mapping),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
