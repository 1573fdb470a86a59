#include "cli/outputs.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/log.h"
#include "base/text.h"
#include "base/units.h"
#include "daemon/store/name.h"
#include "output/timeline/formats.h"

#define MAX_TRIES 100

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
	autofree char *endings = xstrdup("");
	const struct format *format;

	for (size_t i = 0; (format = format_at(i)); i++) {
		autofree char *before = endings;

		endings = xasprintf("%s%s, ", before, format->endings[0]);
	}
	return log_failure(
		-EINVAL, "cannot tell a format from the ending of '%s'. Use %s%s, %s, or --format",
		path, endings, trace_format.endings[0], speedscope_format.endings[0]);
}

bool outputs_need_timeline(const output_list *outputs)
{
	array_each(output, outputs)
		if (format_needs_timeline(output->format))
			return true;
	return false;
}

int outputs_choose(const struct options *options, output_list *outputs)
{
	const struct format *usual[] = {options->format ?: format_by_name("pprof"),
					options->format ? NULL : format_by_name("html")};
	uint64_t now = clock_ns(CLOCK_REALTIME);

	for (size_t i = 0; !options->outputs.count && i < ARRAY_SIZE(usual) && usual[i]; i++)
		array_push(outputs,
			   (struct output){unused_name("", usual[i], now), usual[i], true});

	array_each(path, &options->outputs) {
		const struct format *format = options->format
						      ?: is_stdout(*path) ? format_by_name("folded")
									  : format_by_path(*path) ?: timeline_format_by_path(*path);

		if (!format)
			return refuse_ending(*path);
		if (is_stdout(*path) && format == format_by_name("pprof") && isatty(STDOUT_FILENO))
			return log_failure(
				-EINVAL,
				"pprof is binary, and standard output is a terminal. Redirect it, or name a file");
		array_push(outputs, (struct output){xstrdup(*path), format, false});
	}
	if (options->event && outputs_need_timeline(outputs))
		return log_failure(
			-EINVAL,
			"a timeline shows time, and --event counts something else. Write another format, or leave out --event");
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

int outputs_check(const output_list *outputs)
{
	array_each(output, outputs) {
		int r = check(output->path);

		if (r < 0)
			return log_failure(
				r,
				"cannot write %s: %s. Use -o to name a file in a folder that exists and can be written",
				output->path, strerror(-r));
	}
	return 0;
}

static int write_to(const char *path, const struct file_contents *contents,
		    const struct owner *owner)
{
	cleanup(fclosep) FILE *special = NULL;
	autoclose int folder = -1;

	if (is_stdout(path))
		return contents->format->write(contents->profile, contents->options, stdout);
	if (is_special(path)) {
		special = fopen(path, "we");
		return special ? contents->format->write(contents->profile, contents->options,
							 special)
			       : -errno;
	}
	folder = file_open_folder(path);
	return folder < 0 ? folder : file_write(folder, path_basename(path), contents, owner, true);
}

/* Another brood may take a name between the look and the writing. */
static int write_unused(const char *prefix, const struct file_contents *contents,
			const struct owner *owner, char **ret)
{
	int r = -EEXIST;

	for (int tries = 0; r == -EEXIST && tries < MAX_TRIES; tries++) {
		autofree char *path = unused_name(prefix, contents->format,
						  profile_info(contents->profile)->start_ns);
		autoclose int folder = file_open_folder(path);

		r = folder < 0 ? folder
			       : file_write(folder, path_basename(path), contents, owner, false);
		if (r == 0)
			*ret = TAKE_PTR(path);
	}
	return r;
}

static void rescue(const struct profile *profile, const struct format_options *options,
		   const struct owner *owner)
{
	struct file_contents contents = {profile, format_by_name("pprof"), options};
	autofree char *folder = xasprintf("%s/", getenv("TMPDIR") ?: "/tmp"), *path = NULL;

	if (write_unused(folder, &contents, owner, &path) == 0)
		log_info("saved the profile as %s instead", path);
}

int outputs_write(const output_list *outputs, const struct profile *profile,
		  const struct format_options *options, const struct owner *owner)
{
	int result = 0;

	array_each(output, outputs) {
		struct file_contents contents = {profile, output->format, options};
		autofree char *chosen = NULL;
		int r = output->is_made_up ? write_unused("", &contents, owner, &chosen)
					   : write_to(output->path, &contents, owner);

		/* Whoever closed the pipe has read all that they wanted. */
		if (r < 0 && r != -EPIPE)
			result = log_failure(r, "cannot write %s: %s", output->path, strerror(-r));
		else if (!is_stdout(output->path))
			log_info("wrote %s", chosen ?: output->path);
	}
	if (result < 0 && !profile_is_diff(profile)) /* which pprof cannot hold */
		rescue(profile, options, owner);
	return result;
}

void outputs_clear(output_list *outputs)
{
	array_each(output, outputs)
		free(output->path);
	array_free(outputs);
}
