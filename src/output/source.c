#include "output/source.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

#include "base/memstream.h"
#include "base/text.h"
#include "base/text_file.h"
#include "output/function_names.h"
#include "output/own_code.h"
#include "output/source_coding.h"

#define TAB_WIDTH 8

static char *printable_line(const char *line, size_t length)
{
	autofree char *spaced = NULL;
	size_t size, column = 0;
	FILE *out = memstream_open(&spaced, &size);

	for (size_t i = 0; i < length; i++) {
		int width = line[i] == '\t' ? TAB_WIDTH - (int)(column % TAB_WIDTH) : 1;

		fprintf(out, "%*c", width, line[i] == '\t' || line[i] == '\f' ? ' ' : line[i]);
		column += width;
	}
	fclose(out);
	return text_printable(spaced, size);
}

/* As Python counts them. */
static void split_lines(const char *text, struct source *source)
{
	for (text = text_after(text, BYTE_ORDER_MARK) ?: text; *text;) {
		size_t length = strcspn(text, "\r\n");

		array_push(&source->lines, printable_line(text, length));
		text += length;
		text += text_after(text, "\r\n") ? 2 : *text != '\0';
	}
}

int source_read(const char *path, struct source *ret)
{
	autofree char *text = NULL;
	autoclose int fd = -1;
	struct stat status;
	int r;

	/* A profile may name a pipe or a device. */
	if (stat(path, &status) < 0)
		return -errno;
	if (!S_ISREG(status.st_mode))
		return -EMEDIUMTYPE;
	fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	r = fd < 0 ? -errno : text_file_read(fd, SOURCE_MAX_SIZE, &text);
	r = r ?: source_decode(&text);
	if (r < 0)
		return r;
	*ret = (struct source){xstrdup(path), .modified_ns = timespec_to_ns(status.st_mtim)};
	split_lines(text, ret);
	return 0;
}

const char *source_explain(int error)
{
	switch (error) {
	case -ENOENT:
		return "it is not on this machine. Say with --source-dir where it is";
	case -EFBIG:
		return "it is larger than the limit of 16 MiB";
	case -EILSEQ:
	case -EMEDIUMTYPE:
		return "it is no text file";
	case -EBADMSG:
		return "iconv doesn't know the encoding that its coding line names, or the file isn't in it";
	default:
		return strerror(-error);
	}
}

/* The folder that it was found in may have the name of the profiled file's, or be that. */
static bool shares_folder(const char *found, const char *path)
{
	autofree char *real = realpath(found, NULL), *profiled = realpath(path, NULL);

	return real && strcmp(path_tail(real, 2), path_tail(profiled ?: path, 2)) == 0;
}

int source_find(const char *path, const string_list *folders, struct source *ret)
{
	/* The user's `base.py` is not Django's. */
	const char *shortest = installed_path(path) ?: path_basename(path);

	for (const char *tail = path;; tail = strchr(tail, '/') + 1) {
		bool climbs = text_after(tail, "../") || strstr(tail, "/../");

		for (size_t i = 0; *tail != '/' && !climbs && i < folders->count; i++) {
			const char *folder = folders->items[i];
			autofree char *candidate = xasprintf(
				"%s%s%s", folder, text_ends_with(folder, "/") ? "" : "/", tail);
			int r = source_read(candidate, ret);

			if (r == 0 && tail != path && !strchr(tail, '/'))
				ret->is_namesake = !shares_folder(candidate, path);
			if (r != -ENOENT && r != -ENOTDIR && r != -EMEDIUMTYPE)
				return r;
		}
		if (tail >= shortest)
			return -ENOENT;
	}
}

void source_clear(struct source *source)
{
	free(TAKE_PTR(source->path));
	array_free_deep(&source->lines);
}

static const char *code_on(const struct source *source, size_t line)
{
	const char *text = line && line <= source->lines.count ? source->lines.items[line - 1] : "";

	return text + strspn(text, " ");
}

/* The name that a line defines, up to the line's end; or NULL. */
static const char *defined_by(const char *code)
{
	const char *name = text_after(text_after(code, "async ") ?: code, "def ")
				   ?: text_after(code, "class ");

	return name ? name + strspn(name, " ") : NULL;
}

/* A function starts at its first decorator. */
static bool starts_at(const struct source *source, size_t line, const char *name)
{
	const char *rest;

	if (*code_on(source, line) == '@')
		while (line <= source->lines.count && !defined_by(code_on(source, line)))
			line++;
	rest = text_after(defined_by(code_on(source, line)) ?: "", name);
	return rest && strchr("([: ", *rest);
}

/* Its name after `def`. NULL for `<module>` or `<lambda>`, or if Python may have normalised it. */
static const char *defined_name(const struct profile *profile, const struct frame *frame)
{
	const char *name = function_bare_name(profile_string(profile, frame->name));

	return frame->start_line && fnmatch("+([A-Za-z0-9_])", name, FNM_EXTMATCH) == 0 ? name
											: NULL;
}

static char *frame_change(const struct source *source, const struct profile *profile,
			  const struct frame *frame)
{
	const char *name = defined_name(profile, frame);

	if (name && !starts_at(source, frame->start_line, name))
		return xasprintf("line %" PRIu32 " no longer starts %s", frame->start_line, name);

	/* A module is entered at line 1, whatever stands there. */
	if (frame->line > 1 && !*code_on(source, frame->line))
		return xasprintf("line %" PRIu32 " has samples but no code", frame->line);
	return NULL;
}

char *source_change(const struct source *source, const struct profile *profile, string_id file)
{
	const char *path = profile_string(profile, file);
	autofree char *found = realpath(source->path, NULL), *profiled = realpath(path, NULL);
	const struct profile_info *info = profile_info(profile);
	char *change = NULL;

	/* Templates name their generated functions. */
	for (frame_id id = 0; text_ends_with(path, ".py") && id < profile_frame_count(profile);
	     id++)
		if (!change && profile_frame(profile, id)->file == file)
			change = frame_change(source, profile, profile_frame(profile, id));

	/* The time of a copy is that of the copying. */
	if (!change && found && profiled && strcmp(found, profiled) == 0 && info->start_ns &&
	    source->modified_ns > info->start_ns)
		change = xstrdup("it was saved after the profile began");
	return change;
}

bool source_may_be_another(const struct source *source, const struct profile *profile,
			   string_id file)
{
	for (frame_id id = 0; source->is_namesake && id < profile_frame_count(profile); id++) {
		const struct frame *frame = profile_frame(profile, id);
		const char *name = frame->file == file ? defined_name(profile, frame) : NULL;

		if (name && starts_at(source, frame->start_line, name))
			return false;
	}
	return source->is_namesake;
}
