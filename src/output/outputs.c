#include "output/outputs.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/atomic_file.h"
#include "base/log.h"
#include "base/sudo.h"
#include "base/text.h"
#include "base/units.h"
#include "output/stored_name.h"

#define MAX_TRIES 100

struct contents {
	const struct profile *profile;
	const struct format *format;
	const struct format_options *options;
};

static bool is_stdout(const char *path)
{
	return strcmp(path, "-") == 0;
}

static char *unused_name(const char *folder, const struct format *format, uint64_t time)
{
	struct stored_name stored = {.start = (time_t)(time / NS_PER_S), .format = format};

	for (;; stored.clash++) {
		autofree char *name = stored_name_format(&stored);
		autofree char *path = xasprintf("%s%s", folder, name);

		if (faccessat(AT_FDCWD, path, F_OK, AT_SYMLINK_NOFOLLOW) < 0)
			return TAKE_PTR(path);
	}
}

static int refuse_ending(const char *path)
{
	autofree char *endings = NULL;

	format_each(format)
		text_list_add(&endings, "", format->endings[0]);
	return log_failure(-EINVAL,
			   "cannot tell a format from the ending of '%s'. Use %s, or --format",
			   path, endings);
}

bool outputs_need_timeline(const struct outputs *outputs)
{
	array_each(output, &outputs->resolved)
		if (output->format->needs_timeline)
			return true;
	return false;
}

bool outputs_take_levels(const struct outputs *outputs)
{
	array_each(output, &outputs->resolved)
		if (output->format->needs_timeline && !output->format->takes_levels)
			return false;
	return true;
}

bool outputs_have(const struct outputs *outputs, const char *format)
{
	array_each(output, &outputs->resolved)
		if (output->format == format_find(format))
			return true;
	return false;
}

int outputs_resolve(struct outputs *outputs)
{
	const struct format *usual[] = {outputs->format ?: &pprof_format,
					outputs->format ? NULL : &html_format};
	uint64_t now = clock_ns(CLOCK_REALTIME);

	for (size_t i = 0; !outputs->paths.count && i < ARRAY_SIZE(usual) && usual[i]; i++)
		array_push(&outputs->resolved,
			   (struct output){unused_name("", usual[i], now), usual[i], true});

	array_each(path, &outputs->paths) {
		const struct format *format = outputs->format
						      ?: is_stdout(*path) ? &folded_format
									  : format_for_path(*path);

		if (!format)
			return refuse_ending(*path);
		if (is_stdout(*path) && format == &pprof_format && isatty(STDOUT_FILENO))
			return log_failure(
				-EINVAL,
				"pprof is binary, and standard output is a terminal. Redirect it, or name a file");
		array_push(&outputs->resolved, (struct output){xstrdup(*path), format, false});
	}
	return 0;
}

/* A pipe, a device or a link such as /dev/stdout is written to, not replaced. */
static bool is_special(const char *path)
{
	struct stat status;

	return lstat(path, &status) == 0 && !S_ISREG(status.st_mode);
}

static int check(const char *path)
{
	autoclose int folder = -1;
	struct stat status;

	if (is_stdout(path))
		return 0;
	if (text_ends_with(path, "/") || (stat(path, &status) == 0 && S_ISDIR(status.st_mode)))
		return -EISDIR;
	if (lstat(path, &status) < 0 && errno == ENAMETOOLONG)
		return -ENAMETOOLONG;
	if (is_special(path))
		return access(path, W_OK) < 0 ? -errno : 0;
	folder = file_open_folder(path);
	return folder < 0 ? folder : file_check_folder(folder);
}

int outputs_check(const struct outputs *outputs)
{
	array_each(output, &outputs->resolved) {
		int r = check(output->path);

		if (r < 0)
			return log_failure(
				r,
				"cannot write %s: %s. Use -o to name a file in a folder that exists and can be written",
				output->path, strerror(-r));
	}
	return 0;
}

static int write_stream(const struct contents *contents, FILE *out)
{
	return contents->format->write(contents->profile, contents->options, out);
}

static int write_file(const char *path, const struct contents *contents, enum file_flags flags)
{
	autoclose int folder = file_open_folder(path);
	cleanup(atomic_file_close) struct atomic_file file = {};
	struct user owner;
	int r = folder < 0 ? folder : atomic_file_open(folder, &file);

	if (r == 0)
		r = write_stream(contents, file.stream);
	if (r < 0)
		return r;
	/* Some file systems have no owners, and the profile matters more. */
	if (sudo_caller(&owner) && fchown(fileno(file.stream), owner.uid, owner.gid) < 0 &&
	    errno == EDQUOT)
		return -EDQUOT;
	return atomic_file_commit(&file, path_basename(path), flags);
}

static int write_to(const char *path, const struct contents *contents)
{
	cleanup(fclosep) FILE *special = NULL;

	if (is_stdout(path))
		return write_stream(contents, stdout);
	if (!is_special(path))
		return write_file(path, contents, FILE_REPLACE);
	special = fopen(path, "we");
	return special ? write_stream(contents, special) : -errno;
}

/* Another brood may take a name between the look and the writing. */
static int write_unused(const char *prefix, const struct contents *contents, char **ret)
{
	int r = -EEXIST;

	for (int tries = 0; r == -EEXIST && tries < MAX_TRIES; tries++) {
		autofree char *path = unused_name(prefix, contents->format,
						  profile_info(contents->profile)->start_ns);

		r = write_file(path, contents, 0);
		if (r == 0)
			*ret = TAKE_PTR(path);
	}
	return r;
}

void outputs_rescue(const struct profile *profile, const struct format_options *options)
{
	struct contents contents = {profile, &pprof_format, options};
	autofree char *folder = xasprintf("%s/", getenv("TMPDIR") ?: "/tmp"), *path = NULL;

	if (write_unused(folder, &contents, &path) == 0)
		log_info("saved the profile as %s instead", path);
}

static const struct profile *profile_for(const struct format *format,
					 const struct renditions *profiles)
{
	if (format == &pprof_format && profiles->recording)
		return profiles->recording;
	return format == &html_format && profiles->page ? profiles->page : profiles->shown;
}

int outputs_write(const struct outputs *outputs, const struct renditions *profiles)
{
	int result = 0;

	array_each(output, &outputs->resolved) {
		const struct profile *profile = profile_for(output->format, profiles);
		struct contents contents = {profile, output->format, &outputs->options};
		autofree char *chosen = NULL;
		int r = output->is_made_up ? write_unused("", &contents, &chosen)
					   : write_to(output->path, &contents);

		/* Whoever closed the pipe has read all that they wanted. */
		if (r < 0 && r != -EPIPE)
			result = log_failure(r, "cannot write %s: %s", output->path, strerror(-r));
		else if (!is_stdout(output->path))
			log_info("wrote %s%s", chosen ?: output->path,
				 profile == profiles->recording ? ", unfiltered" : "");
	}
	if (result < 0 && !profile_is_diff(profiles->shown)) /* which pprof cannot hold */
		outputs_rescue(profile_for(&pprof_format, profiles), &outputs->options);
	return result;
}

void outputs_clear(struct outputs *outputs)
{
	array_each(output, &outputs->resolved)
		free(output->path);
	array_free(&outputs->resolved);
	array_free(&outputs->paths);
	array_free(&outputs->options.source_folders);
}
