#include "cli/report_inputs.h"

#include <dirent.h>
#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/interner.h"
#include "base/log.h"
#include "base/text.h"
#include "base/units.h"
#include "store/name.h"

static void add_input(input_list *inputs, const char *path, bool named, const struct stat *status)
{
	struct stat own;

	array_push(inputs, (struct input){
				   .path = xstrdup(path),
				   .named = named,
				   .is_link = lstat(path, &own) == 0 && S_ISLNK(own.st_mode),
				   .identity = {status->st_dev, status->st_ino},
			   });
}

static int is_candidate(const struct dirent *entry)
{
	const struct format *format = format_by_path(entry->d_name);

	/* A copy of the folder may have a file where the link to the latest was. */
	return entry->d_name[0] != '.' && !text_after(entry->d_name, "latest.") &&
	       (format == format_by_name("pprof") || format == format_by_name("folded"));
}

/* With --formats, the daemon writes the same profile more than once. */
static bool is_second_copy(const char *path)
{
	const struct format *pprof = format_by_name("pprof");
	int stem = (int)(strrchr(path, '.') - path);

	if (format_by_path(path) == pprof)
		return false;
	for (size_t i = 0; pprof->endings[i]; i++) {
		autofree char *first = xasprintf("%.*s%s", stem, path, pprof->endings[i]);

		if (access(first, F_OK) == 0)
			return true;
	}
	return false;
}

/* A file of the daemon's is named by its start, and was written after its end. */
static bool is_outside(const char *name, const struct stat *status, struct time_range range)
{
	struct stored_name stored;

	if (!stored_name_parse(name, &stored))
		return false;
	return stored.start > (time_t)(range.until / NS_PER_S) ||
	       (status->st_mtime > stored.start &&
		status->st_mtime < (time_t)(range.since / NS_PER_S));
}

static int add_folder(input_list *inputs, const char *folder, struct time_range range)
{
	autofree struct dirent **entries = NULL;
	int count = scandir(folder, &entries, is_candidate, alphasort);

	if (count < 0)
		return log_failure(-errno, "cannot read %s: %s%s", folder, strerror(errno),
				   errno == EACCES ? ". Run brood as its owner" : "");
	if (!count)
		log_warning("%s holds no profiles: no file in it ends in .pb.gz or .folded",
			    folder);

	for (int i = 0; i < count; i++) {
		autofree struct dirent *entry = entries[i];
		autofree char *path = xasprintf(
			"%s%s%s", folder, text_ends_with(folder, "/") ? "" : "/", entry->d_name);
		struct stat status;

		/* A link that leads nowhere fails, and is counted, when it is read. */
		if (stat(path, &status) < 0 && lstat(path, &status) < 0)
			log_warning("skipped %s: %s", path, strerror(errno));
		else if ((S_ISREG(status.st_mode) || S_ISLNK(status.st_mode)) &&
			 !is_outside(entry->d_name, &status, range) && !is_second_copy(path))
			add_input(inputs, path, false, &status);
	}
	return 0;
}

static bool is_new(struct interner *seen, const struct input *input)
{
	uint32_t count = interner_count(seen);

	return interner_add(seen, &input->identity, sizeof(input->identity)) == count;
}

/* A shell's wildcard names the link to the latest as well, and folders may overlap. */
static void drop_repeats(input_list *inputs)
{
	cleanup(interner_clear) struct interner seen = {};
	size_t kept = 0;

	array_each(input, inputs)
		if (input->named && !input->is_link)
			is_new(&seen, input);
	array_each(input, inputs) {
		if ((input->named && !input->is_link) || is_new(&seen, input))
			inputs->items[kept++] = *input;
		else
			free(input->path);
	}
	inputs->count = kept;
}

int inputs_find(const string_list *paths, struct time_range range, input_list *inputs)
{
	array_each(path, paths) {
		struct stat status = {};

		if (strcmp(*path, "-") != 0 && stat(*path, &status) < 0)
			return log_failure(-errno, "cannot read %s: %s", *path, strerror(errno));
		if (!S_ISDIR(status.st_mode))
			add_input(inputs, *path, true, &status);
		else if (add_folder(inputs, *path, range) < 0)
			return -EIO;
	}
	drop_repeats(inputs);
	return 0;
}

void inputs_clear(input_list *inputs)
{
	array_each(input, inputs)
		free(input->path);
	array_free(inputs);
}
