/* Messages for people, on standard error. Any thread may log. */
#pragma once

#include <stdbool.h>

enum log_level {
	LOG_LEVEL_ERROR,
	LOG_LEVEL_WARNING,
	LOG_LEVEL_INFO,
	LOG_LEVEL_DEBUG, /* shown with --verbose */
};

/* From now on, if standard error is systemd's journal, lines carry their priority instead. */
void log_suit_journal(void);

void log_set_verbose(bool verbose);
bool log_is_verbose(void);

/* Writes one line. Control characters are replaced, so arguments may be anybody's text. */
void log_message(enum log_level level, const char *format, ...)
	__attribute__((format(printf, 2, 3)));

/* Writes a line of brood's own as it is, and allocates nothing. */
void log_line(enum log_level level, const char *text);

#define log_error(...) log_message(LOG_LEVEL_ERROR, __VA_ARGS__)
#define log_warning(...) log_message(LOG_LEVEL_WARNING, __VA_ARGS__)
#define log_info(...) log_message(LOG_LEVEL_INFO, __VA_ARGS__)
#define log_debug(...) log_message(LOG_LEVEL_DEBUG, __VA_ARGS__)

/* Logs an error and evaluates to `result`: `return log_failure(-EINVAL, "...")`. */
#define log_failure(result, ...)                     \
	({                                           \
		__typeof__(result) result_ = result; \
		log_error(__VA_ARGS__);              \
		result_;                             \
	})

/* On a terminal, shows a line that the next message replaces. NULL just removes it. */
void log_progress(const char *line);
