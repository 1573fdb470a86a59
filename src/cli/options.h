/* Every option, in one table that drives parsing and help. */
#pragma once

#include <stdio.h>

#include "capture/capture.h"
#include "daemon/push/settings.h"
#include "daemon/store/backlog.h"
#include "output/format.h"
#include "process/container/selector.h"

enum command_bit {
	FOR_RECORD = 1 << 0,
	FOR_DAEMON = 1 << 1,
	FOR_CHECK = 1 << 2,
	FOR_REPORT = 1 << 3,
	FOR_DUMP = 1 << 4,
	FOR_TOP = 1 << 5,
};

typedef ARRAY(char *) string_list;

struct given_option {
	const struct option_spec *spec;
	const char *value;
};

struct report_options {
	string_list inputs, bases, focus;
	char *since, *until, *diff_since, *diff_until;
	uint64_t diff_ago_ns;
	bool tree;
};

struct options {
	ARRAY(struct given_option) given; /* the command line, for the daemon to build on */
	bool help, verbose;

	pid_list pids;
	bool children, spawned;
	struct selector selector;
	char *const *command; /* what follows `--`, or NULL */

	uint64_t usual_frequency;
	uint64_t frequency; /* these three are 0 unless given */
	uint64_t period;
	uint64_t duration_ns;
	const struct event *event;
	enum mode mode;
	bool mode_is_given;
	bool tasks, each_task;
	bool any_kernel;
	double max_overhead; /* a share of all CPUs; 0 unless given */

	bool python_only, interpreter_frames, no_lines;
	string_list hidden_libraries;

	struct format_options format_options;
	const struct format *format;
	string_list outputs;
	struct report_options report;
	bool json;

	uint64_t window_ns;

	char *output_dir;
	uint64_t interval_ns;
	format_list other_formats; /* than pprof */
	struct retention retention;
	char *config_file, *metrics_file;
	bool check_config;
	struct push_settings push;
};

struct option_spec {
	const char *name;
	char letter;
	const char *value; /* its name in the help; NULL for a switch */
	unsigned commands;
	const char *help;

	/* Returns NULL, or what the value should have been. Without this, `flag` is set. */
	const char *(*set)(struct options *options, const char *value);
	size_t flag; /* the offset of a bool */
};

#define OVER_TIME (FOR_RECORD | FOR_DAEMON | FOR_TOP)
#define SAMPLING (OVER_TIME | FOR_DUMP)
#define FLAG(member) .flag = offsetof(struct options, member)

/* The table is kept in one part for each topic. An entry without a name ends a part. */
extern const struct option_spec selection_options[];
extern const struct option_spec sampling_options[];
extern const struct option_spec output_options[];
extern const struct option_spec report_options[];
extern const struct option_spec daemon_options[];
extern const struct option_spec push_options[];
extern const struct option_spec top_options[];

/* NULL past the last. */
const struct option_spec *option_at(size_t index);

struct options options_default(enum command_bit command);
void options_clear(struct options *options);

/* Logs what is wrong with the options as a whole, if anything is. */
int options_check(const struct options *options);

/* What the options mean for sampling. It borrows from them. */
struct capture_options options_for_capture(const struct options *options);
