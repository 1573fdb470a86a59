#include "output/format.h"

#include <errno.h>
#include <string.h>

#include "base/text.h"

#define X(name) &name##_format,
const struct format *const all_formats[] = {FORMATS(X) NULL};
#undef X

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

const struct format *format_find(const char *name)
{
	format_each(format)
		if (strcmp(name, format->name) == 0)
			return format;
	return NULL;
}

const struct format *format_for_path(const char *path)
{
	format_each(format)
		for (const char *const *ending = format->endings; *ending; ending++)
			if (path_has_ending(path, *ending))
				return format;
	return NULL;
}

int format_finish(FILE *out)
{
	/* If only an earlier write failed, errno still has its reason: nothing here resets it. */
	if (fflush(out) != 0 || ferror(out))
		return errno ? -errno : -EIO;
	return 0;
}
