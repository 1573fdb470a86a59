#include "store/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "base/units.h"

#define MAX_CLASHES 1000

struct folder {
	int fd;
};

static int make_folders(const char *path)
{
	autofree char *copy = xstrdup(path);

	for (char *slash = copy; *slash && (slash = strchr(slash + 1, '/'));) {
		*slash = '\0';
		mkdir(copy, 0755);
		*slash = '/';
	}
	return mkdir(path, 0700) < 0 && errno != EEXIST ? -errno : 0;
}

int folder_open(const char *path, struct folder **ret)
{
	autoclose int fd = -1;
	int r = make_folders(path);

	if (r < 0)
		return r;
	fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	r = fd < 0 ? -errno : file_check_folder(fd);
	if (r < 0)
		return r;
	*ret = xnew(struct folder);
	(*ret)->fd = TAKE_FD(fd);
	return 0;
}

void folder_close(struct folder *folder)
{
	if (!folder)
		return;
	closep(&folder->fd);
	free(folder);
}

int folder_add(struct folder *folder, const struct profile *profile)
{
	struct file_contents contents = {profile, format_by_name("pprof"), &FORMAT_OPTIONS_DEFAULT};
	char start[TIMESTAMP_SIZE];

	format_timestamp(profile_info(profile)->start_ns, start);
	for (int clash = 0; clash < MAX_CLASHES; clash++) {
		autofree char *name = clash ? xasprintf("brood-%s-%d.pb.gz", start, clash)
					    : xasprintf("brood-%s.pb.gz", start);
		int r = file_write(folder->fd, name, &contents, NULL, false);

		if (r != -EEXIST)
			return r < 0 ? r : file_link(folder->fd, "latest.pb.gz", name);
	}
	return -EEXIST;
}
