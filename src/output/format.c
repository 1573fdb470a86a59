#include "output/format.h"

#include <errno.h>
#include <string.h>

#include "base/text.h"
#include "output/writers.h"

#define ENDINGS(...) ((const char *const[]){__VA_ARGS__, NULL})

static const struct format formats[] = {
	{"pprof", ENDINGS(".pb.gz", ".pprof"), pprof_write},
	{"folded", ENDINGS(".folded", ".col", ".collapsed"), folded_write},
	{"html", ENDINGS(".html"), html_write},
	{"svg", ENDINGS(".svg"), svg_write},
	{"text", ENDINGS(".txt"), text_write},
};

const char *group_key_name(enum group_key key)
{
	static const char *const names[GROUP_KEY_COUNT] = {
		[GROUP_CONTAINER] = "container", [GROUP_UNIT] = "unit",
		[GROUP_PROCESS] = "process",	 [GROUP_PID] = "pid",
		[GROUP_THREAD] = "thread",	 [GROUP_TASK] = "task",
		[GROUP_STATE] = "state",
	};

	return names[key];
}

static int add_group(struct format_options *options, const char *name)
{
	for (size_t i = 0; i < options->group_count; i++)
		if (strcmp(name, group_key_name(options->group_by[i])) == 0)
			return -EINVAL;

	for (enum group_key key = 0; key < GROUP_KEY_COUNT; key++) {
		if (strcmp(name, group_key_name(key)) == 0) {
			options->group_by[options->group_count++] = key;
			return 0;
		}
	}
	return -EINVAL;
}

int format_parse_groups(const char *list, struct format_options *options)
{
	autofree char *copy = xstrdup(list);
	char *rest = strcmp(list, "none") == 0 ? NULL : copy;
	struct format_options parsed = *options;

	parsed.group_count = 0;
	while (rest)
		if (add_group(&parsed, strsep(&rest, ",")) < 0)
			return -EINVAL;
	*options = parsed;
	return 0;
}

const struct format *format_by_name(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(formats); i++)
		if (strcmp(name, formats[i].name) == 0)
			return &formats[i];
	return NULL;
}

const struct format *format_by_path(const char *path)
{
	for (size_t i = 0; i < ARRAY_SIZE(formats); i++)
		for (const char *const *ending = formats[i].endings; *ending; ending++)
			if (path_has_ending(path, *ending))
				return &formats[i];
	return NULL;
}

const struct format *format_at(size_t index)
{
	return index < ARRAY_SIZE(formats) ? &formats[index] : NULL;
}

int format_finish(FILE *out)
{
	/* If only an earlier write failed, errno still has its reason: nothing here resets it. */
	if (fflush(out) != 0 || ferror(out))
		return errno ? -errno : -EIO;
	return 0;
}
