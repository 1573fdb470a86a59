#include "proc/maps_query.h"

#include <errno.h>
#include <limits.h>
#include <sys/ioctl.h>
#include <sys/sysmacros.h>

/* The kernel's struct procmap_query, which Debian 12's headers lack. */
struct query {
	uint64_t size, flags, address;
	uint64_t start, end, permissions, page_size, offset, inode;
	uint32_t major, minor;
	uint32_t name_size, build_id_size;
	char *name, *build_id;
};

#define QUERY _IOWR('f', 17, struct query)
#define ONLY_EXECUTABLE 0x04
#define AT_OR_AFTER 0x10

static int ask(int fd, uint64_t address, char *name, struct query *query)
{
	*query = (struct query){
		.size = sizeof(*query),
		.flags = ONLY_EXECUTABLE | AT_OR_AFTER,
		.address = address,
		.name_size = name ? PATH_MAX : 0,
		.name = name,
	};
	return ioctl(fd, QUERY, query) < 0 ? -errno : 0;
}

int maps_query(int fd, map_visitor *visit, void *context)
{
	char name[PATH_MAX];

	for (struct query found = {};;) {
		uint64_t address = found.end;
		const char *path = name;
		int r;

		name[0] = '\0';
		r = ask(fd, address, name, &found);
		if (r == -ENAMETOOLONG) {
			path = "//toolong"; /* as perf's records have it */
			r = ask(fd, address, NULL, &found);
		}
		if (r == -ENOENT)
			return 0;
		if (r < 0)
			return address || r == -ESRCH ? r : -EOPNOTSUPP;
		visit(context, &(struct map_entry){
				       .start = found.start,
				       .end = found.end,
				       .offset = found.offset,
				       .file = {makedev(found.major, found.minor), found.inode},
				       .path = path,
			       });
	}
}
