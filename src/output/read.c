#include "output/read.h"

#include <fcntl.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "output/format.h"
#include "output/gzip.h"
#include "output/readers.h"

#define SNIFFED 16

enum encoding {
	ENCODING_BINARY,
	ENCODING_UTF8,
	ENCODING_UTF16_LE,
	ENCODING_UTF16_BE
};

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

/* pprof has no magic number, but it has a NUL for its empty string, and field tags from 0x08. */
static enum encoding encoding_of(struct cursor bytes)
{
	uint8_t start[SNIFFED];

	memset(start, ' ', sizeof(start));
	memcpy(start, bytes.next, MIN(bytes.left, sizeof(start)));
	if (memcmp(start, "\xff\xfe", 2) == 0 || (start[0] && !start[1] && start[2] && !start[3]))
		return ENCODING_UTF16_LE;
	if (memcmp(start, "\xfe\xff", 2) == 0 || (!start[0] && start[1] && !start[2] && start[3]))
		return ENCODING_UTF16_BE;
	for (size_t i = 0; i < sizeof(start); i++)
		if (start[i] < '\t' || (start[i] > '\r' && start[i] < '\032'))
			return ENCODING_BINARY;
	return memchr(bytes.next, 0, bytes.left) ? ENCODING_BINARY : ENCODING_UTF8;
}

static bool take_utf16(struct cursor *bytes, enum encoding encoding, uint32_t *unit)
{
	const uint8_t *pair = cursor_take(bytes, 2);

	if (pair)
		*unit = encoding == ENCODING_UTF16_LE ? pair[1] << 8 | pair[0]
						      : pair[0] << 8 | pair[1];
	return pair;
}

static int read_utf16(struct cursor bytes, enum encoding encoding, struct profile *profile,
		      char **why)
{
	autoarray byte_list text = {};

	for (uint32_t c, low; take_utf16(&bytes, encoding, &c);) {
		struct cursor after = bytes;

		if ((c & 0xfc00) == 0xd800 && take_utf16(&after, encoding, &low) &&
		    (low & 0xfc00) == 0xdc00) {
			c = 0x10000 + ((c & 0x3ff) << 10 | (low & 0x3ff));
			bytes = after;
		}
		if (!c)
			return refuse(why, "it is neither pprof nor folded stacks");
		array_reserve(&text, UTF8_MAX);
		text.count += utf8_encode(c, (char *)text.items + text.count);
	}
	if (bytes.left)
		return refuse(why, "it is cut short, in the middle of a character");
	return folded_read(cursor_of(text.items, text.count), profile, why);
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

static void assume_measure(const struct read_options *options, struct profile_info *info)
{
	const struct profile_info *like = options->folded_like;
	uint64_t frequency = options->folded_frequency ?: READ_FOLDED_FREQUENCY;

	snprintf(info->type, sizeof(info->type), "%s", like ? like->type : "cpu");
	snprintf(info->unit, sizeof(info->unit), "%s", like ? like->unit : "nanoseconds");
	info->period = like && !options->folded_frequency ? like->period
							  : (NS_PER_S + frequency / 2) / frequency;
}

static int refuse_size(char **why)
{
	return refuse(why, "it holds more than %zu MiB, the limit for one file",
		      READ_MAX_SIZE >> 20);
}

static int parse(const void *bytes, size_t size, bool may_be_empty,
		 const struct read_options *options, struct profile **ret, char **why)
{
	cleanup(profile_freep) struct profile *profile = profile_new(&(struct profile_info){});
	struct cursor contents = cursor_of(bytes, size);
	autoarray byte_list unpacked = {};
	enum encoding encoding;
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
	encoding = encoding_of(contents);
	if (encoding != ENCODING_BINARY)
		assume_measure(options ?: &(struct read_options){}, profile_edit_info(profile));
	if (encoding == ENCODING_BINARY)
		r = pprof_read(contents, profile, why);
	else if (encoding == ENCODING_UTF8)
		r = folded_read(contents, profile, why);
	else
		r = read_utf16(contents, encoding, profile, why);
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

	return format_by_path(unpacked) == format_by_name("folded");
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
