#include "output/read.h"

#include <fcntl.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/log.h"
#include "base/text.h"
#include "output/format.h"
#include "output/gzip.h"

int read_check_room(const struct profile *profile, const struct sample *sample, char **why)
{
	if (!profile_has_room(profile, sample->count, sample->weight))
		return refuse(why, "its values add up to more than 2^63");
	if (profile_memory(profile) > READ_MAX_MEMORY)
		return refuse(why, "its stacks take more than %zu MiB, the limit for one file",
			      READ_MAX_MEMORY >> 20);
	return 0;
}

int read_add_sample(struct profile *profile, const struct sample *sample, char **why)
{
	int r = read_check_room(profile, sample, why);

	if (r == 0)
		profile_add_sample(profile, sample);
	return r;
}

#define PACKED_WITH(packer) "packed with " packer ", and brood reads only gzip. Unpack it"
#define MOJO "in Austin's binary format. Convert it with mojo2austin"

/* What a file is, and what to do about it, if it is of a known kind that can't be read. */
static const char *other_kind(struct cursor bytes)
{
	static const char *const signatures[][2] = {
		{"\3757zXZ", PACKED_WITH("xz")},
		{"\x28\xb5\x2f\xfd", PACKED_WITH("zstd")},
		{"BZh91AY&SY", PACKED_WITH("bzip2")},
		{"\x04\x22\x4d\x18", PACKED_WITH("lz4")},
		{"PK\3\4", PACKED_WITH("zip")},
		{"MOJ\3", MOJO},
		{"MOJ\4", MOJO},
		{"HCAT\1",
		 "in Python's binary format. Convert it with `python -m profiling.sampling replay --collapsed`"},
		{"PERFILE2", "perf's own data. Convert it with `perf script report stackcollapse`"},
	};

	for (size_t i = 0; i < ARRAY_SIZE(signatures); i++) {
		size_t size = strlen(signatures[i][0]);

		if (bytes.left >= size && memcmp(bytes.next, signatures[i][0], size) == 0)
			return signatures[i][1];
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

/* A folded file of no samples is empty. Any other empty file has lost its contents. */
static bool is_named_as_folded(const char *path)
{
	autofree char *unpacked =
		xstrndup(path, strlen(path) - (path_has_ending(path, ".gz") ? strlen(".gz") : 0));

	return format_for_path(unpacked) == &folded_format;
}

/* `path` is NULL for what is no file. */
static int parse(const void *bytes, size_t size, const char *path,
		 const struct read_options *options, struct profile **ret, char **why)
{
	cleanup(profile_freep) struct profile *profile = profile_new(&(struct profile_info){});
	struct cursor contents = cursor_of(bytes, size);
	autoarray byte_list unpacked = {};
	const char *kind;
	int r;

	if (gzip_is_packed(bytes, size)) {
		r = gzip_unpack(bytes, size, READ_MAX_SIZE, &unpacked);
		if (r == -EFBIG)
			return refuse_size(why);
		if (r < 0)
			return refuse(why, "it is %s", r == -ENODATA ? "cut short" : "corrupt");
		contents = cursor_of(unpacked.items, unpacked.count);
	}
	if (!contents.left && path && !is_named_as_folded(path))
		return refuse(why, "it is empty");

	kind = other_kind(contents);
	if (kind)
		return refuse(why, "it is %s", kind);
	*why = NULL;
	r = format_of(contents)->read(contents, options ?: &(struct read_options){}, profile, why);
	if (r < 0)
		return r;
	if (*why && path)
		log_warning("%s: %s", path, *why);
	free(TAKE_PTR(*why));
	*ret = TAKE_PTR(profile);
	return 0;
}

int profile_parse(const void *bytes, size_t size, const struct read_options *options,
		  struct profile **ret, char **why)
{
	return parse(bytes, size, NULL, options, ret, why);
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
	return parse(bytes.items, bytes.count, path, options, ret, why);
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
