#include "output/format.h"

#include <errno.h>
#include <string.h>

#include "base/text.h"

#define X(name) &name##_format,
const struct format *const all_formats[] = {FORMATS(X) NULL};
#undef X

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

bool format_is_storable(const struct format *format)
{
	return !format->needs_timeline && !format->is_for_scripts;
}

int format_finish(FILE *out)
{
	/* If only an earlier write failed, errno still has its reason: nothing here resets it. */
	if (fflush(out) != 0 || ferror(out))
		return errno ? -errno : -EIO;
	return 0;
}
