#include "output/read.h"

#include <fcntl.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "output/format.h"
#include "output/gzip.h"

int read_add_sample(struct profile *profile, const struct sample *sample, char **why)
{
	if (!profile_has_room(profile, sample->count, sample->weight))
		return refuse(why, "its values add up to more than 2^63");
	if (profile_memory(profile) > READ_MAX_MEMORY)
		return refuse(why, "its stacks take more than %zu MiB, the limit for one file",
			      READ_MAX_MEMORY >> 20);
	profile_add_sample(profile, sample);
	return 0;
}

static const char *other_packer(struct cursor bytes)
{
	static const char *const signatures[][2] = {
		{"xz", "\3757zXZ"},	 {"zstd", "\x28\xb5\x2f\xfd"},
		{"bzip2", "BZh91AY&SY"}, {"lz4", "\x04\x22\x4d\x18"},
		{"zip", "PK\3\4"},
	};

	for (size_t i = 0; i < ARRAY_SIZE(signatures); i++) {
		size_t size = strlen(signatures[i][1]);

		if (bytes.left >= size && memcmp(bytes.next, signatures[i][1], size) == 0)
			return signatures[i][0];
	}
	return NULL;
}

static int refuse_size(char **why)
{
	return refuse(why, "it holds more than %zu MiB, the limit for one file",
		      READ_MAX_SIZE >> 20);
}

/* pprof has no magic number, so it is what no other format recognises. */
static const struct format *format_of(struct cursor bytes)
{
	format_each(format)
		if (format->recognises && format->recognises(bytes))
			return format;
	return &pprof_format;
}

static int parse(const void *bytes, size_t size, bool may_be_empty,
		 const struct read_options *options, struct profile **ret, char **why)
{
	cleanup(profile_freep) struct profile *profile = profile_new(&(struct profile_info){});
	struct cursor contents = cursor_of(bytes, size);
	autoarray byte_list unpacked = {};
	const char *packer;
	int r;

	if (gzip_is_packed(bytes, size)) {
		r = gzip_unpack(bytes, size, READ_MAX_SIZE, &unpacked);
		if (r == -EFBIG)
			return refuse_size(why);
		if (r < 0)
			return refuse(why, "it is %s", r == -ENODATA ? "cut short" : "corrupt");
		contents = cursor_of(unpacked.items, unpacked.count);
	}
	if (!contents.left && !may_be_empty)
		return refuse(why, "it is empty");

	packer = other_packer(contents);
	if (packer)
		return refuse(why, "it is packed with %s, and brood reads only gzip. Unpack it",
			      packer);
	r = format_of(contents)->read(contents, options ?: &(struct read_options){}, profile, why);
	if (r == 0)
		*ret = TAKE_PTR(profile);
	return r;
}

int profile_parse(const void *bytes, size_t size, const struct read_options *options,
		  struct profile **ret, char **why)
{
	return parse(bytes, size, true, options, ret, why);
}

/* A folded file of no samples is empty. Any other empty file has lost its contents. */
static bool is_named_as_folded(const char *path)
{
	autofree char *unpacked =
		xstrndup(path, strlen(path) - (path_has_ending(path, ".gz") ? strlen(".gz") : 0));

	return format_for_path(unpacked) == &folded_format;
}

static int read_all(int fd, byte_list *bytes)
{
	struct stat status;
	ssize_t size;

	if (fstat(fd, &status) < 0)
		return -errno;
	if ((size_t)status.st_size > READ_MAX_SIZE)
		return -EFBIG;
	array_reserve(bytes, status.st_size + KIB(64));
	do {
		array_reserve(bytes, 1);
		size = read(fd, bytes->items + bytes->count,
			    MIN(bytes->capacity - bytes->count, MIB(16)));
		if (size < 0)
			return -errno;
		bytes->count += size;
	} while (size && bytes->count <= READ_MAX_SIZE);
	return size ? -EFBIG : 0;
}

int profile_read_fd(int fd, const char *path, const struct read_options *options,
		    struct profile **ret, char **why)
{
	autoarray byte_list bytes = {};
	int r = read_all(fd, &bytes);

	if (r == -EFBIG)
		return refuse_size(why);
	if (r < 0) {
		*why = xstrdup(strerror(-r));
		return r;
	}
	return parse(bytes.items, bytes.count, is_named_as_folded(path), options, ret, why);
}

int profile_read(const char *path, const struct read_options *options, struct profile **ret,
		 char **why)
{
	autoclose int fd = strcmp(path, "-") == 0 ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
						  : open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
	int error = errno;

	if (fd >= 0)
		return profile_read_fd(fd, path, options, ret, why);
	*why = xstrdup(strerror(error));
	return -error;
}
