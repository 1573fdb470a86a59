#include "base/log.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/text.h"

static _Atomic bool log_verbose;
static bool to_journal;
static int progress_width; /* guarded by the lock of stderr */

void log_suit_journal(void)
{
	const char *stream = getenv("JOURNAL_STREAM");
	autofree char *ours = NULL;
	struct stat status;

	if (!stream || fstat(STDERR_FILENO, &status) < 0)
		return;
	ours = xasprintf("%lu:%lu", status.st_dev, status.st_ino);
	to_journal = strcmp(stream, ours) == 0;
}

void log_set_verbose(bool verbose)
{
	log_verbose = verbose;
}

bool log_is_verbose(void)
{
	return log_verbose;
}

static bool use_colour(void)
{
	const char *no_colour = getenv("NO_COLOR"), *terminal = getenv("TERM");

	return isatty(STDERR_FILENO) && !(no_colour && *no_colour) && terminal &&
	       strcmp(terminal, "dumb") != 0;
}

static void erase_progress(void)
{
	if (!progress_width)
		return;
	fprintf(stderr, "\r%*s\r", progress_width, "");
	progress_width = 0;
}

void log_line(enum log_level level, const char *text)
{
	static const char *const prefixes[LOG_LEVEL_DEBUG + 1][2] = {
		[LOG_LEVEL_ERROR] = {"error: ", "\033[1;31merror:\033[0m "},
		[LOG_LEVEL_WARNING] = {"warning: ", "\033[1;33mwarning:\033[0m "},
		[LOG_LEVEL_INFO] = {"", ""},
		[LOG_LEVEL_DEBUG] = {"debug: ", "debug: "},
	};

	flockfile(stderr);
	erase_progress();
	/* In one write. From glibc 2.37, fprintf() would make one for every 128 bytes. */
	if (to_journal)
		dprintf(STDERR_FILENO, "<%c>%s\n", "3467"[level], text); /* syslog's priorities */
	else
		dprintf(STDERR_FILENO, "brood: %s%s\n", prefixes[level][use_colour()], text);
	funlockfile(stderr);
}

void log_message(enum log_level level, const char *format, ...)
{
	autofree char *raw = NULL, *text = NULL;
	va_list arguments;

	if (level == LOG_LEVEL_DEBUG && !log_verbose)
		return;

	va_start(arguments, format);
	if (vasprintf(&raw, format, arguments) < 0)
		out_of_memory();
	va_end(arguments);
	text = text_printable(raw, strlen(raw));
	log_line(level, text);
}

void log_progress(const char *line)
{
	if (!isatty(STDERR_FILENO))
		return;

	flockfile(stderr);
	erase_progress();
	if (line) {
		fputs(line, stderr);
		progress_width = (int)strlen(line);
	}
	funlockfile(stderr);
}
