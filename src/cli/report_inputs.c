#include "cli/report_inputs.h"

#include <dirent.h>
#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "base/interner.h"
#include "base/log.h"
#include "base/text.h"
#include "base/units.h"

static void add_input(input_list *inputs, const char *path, bool named, const struct stat *status)
{
	struct stat own;

	array_push(inputs, (struct input){
				   .path = xstrdup(path),
				   .named = named,
				   .is_link = lstat(path, &own) == 0 && S_ISLNK(own.st_mode),
				   .device = status->st_dev,
				   .inode = status->st_ino,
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
	autofree char *pprof = xasprintf("%.*s%s", (int)(strrchr(path, '.') - path), path,
					 format_by_name("pprof")->endings[0]);
	struct stat status;

	return format_by_path(path) == format_by_name("folded") && stat(pprof, &status) == 0;
}

/* A file of the daemon's is named by its start, and was written after its end. */
static bool is_outside(const char *name, const struct stat *status, struct time_range range)
{
	struct tm fields = {};
	time_t start;

	if (!strptime(name, "brood-%Y%m%dT%H%M%SZ", &fields))
		return false;
	start = timegm(&fields);
	return start > (time_t)(range.until / NS_PER_S) ||
	       (status->st_mtime > start && status->st_mtime < (time_t)(range.since / NS_PER_S));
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

		if (stat(path, &status) < 0)
			log_warning("skipped %s: %s", path, strerror(errno));
		else if (S_ISREG(status.st_mode) && !is_outside(entry->d_name, &status, range) &&
			 !is_second_copy(path))
			add_input(inputs, path, false, &status);
	}
	return 0;
}

static bool is_new(struct interner *seen, const struct input *input)
{
	uint64_t key[] = {input->device, input->inode};
	uint32_t count = interner_count(seen);

	return interner_add(seen, key, sizeof(key)) == count;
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
