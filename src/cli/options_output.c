/* The options that say which frames are shown, and where they are written. */
#include "cli/options.h"
#include "output/timeline/formats.h"

static const char *add_hidden_library(struct options *options, const char *value)
{
	array_push(&options->hidden_libraries, xstrdup(value));
	return *value ? NULL : "a pattern, such as 'libffi*'";
}

static const char *set_groups(struct options *options, const char *value)
{
	if (format_parse_groups(value, &options->format_options) < 0)
		return "none, or some of container, unit, process, pid, thread, task and state, separated by commas";
	return NULL;
}

static const char *add_output(struct options *options, const char *value)
{
	array_push(&options->outputs, xstrdup(value));
	return *value ? NULL : "a file's name, or - for standard output";
}

static const char *set_format(struct options *options, const char *value)
{
	options->format = format_by_name(value) ?: timeline_format_by_name(value);
	return options->format ? NULL : "pprof, folded, html, svg, text, trace or speedscope";
}

static const char *set_report_format(struct options *options, const char *value)
{
	options->format = format_by_name(value);
	if (timeline_format_by_name(value))
		return "pprof, folded, html, svg or text. That one needs the time of each sample, which stored profiles lack: give it to `brood record`";
	return options->format ? NULL : "pprof, folded, html, svg or text";
}

/* clang-format off */
const struct option_spec output_options[] = {
	{"python-only", 0, NULL, SAMPLING | FOR_REPORT, "Python frames alone", FLAG(python_only)},
	{"interpreter-frames", 0, NULL, SAMPLING | FOR_REPORT,
	 "keep the interpreter's own C frames",
	 FLAG(interpreter_frames)},
	{"hide-library", 0, "PATTERN", SAMPLING | FOR_REPORT,
	 "drop the native frames of libraries such as 'libffi*'; repeatable",
	 .set = add_hidden_library},
	{"no-lines", 0, NULL, SAMPLING | FOR_REPORT, "merge by function", FLAG(no_lines)},
	{"group-by", 0, "LIST", OVER_TIME | FOR_REPORT,
	 "root frames of folded, text and flame graph output: container, unit, process, pid, thread, task, state, or none (process)",
	 .set = set_groups},
	{"output", 'o', "FILE", FOR_RECORD,
	 "repeatable; .pb.gz, .folded, .html, .svg, .txt, .trace.json, .speedscope.json, or - for standard output (brood-TIME.pb.gz and brood-TIME.html)",
	 .set = add_output},
	{"format", 0, "NAME", FOR_RECORD,
	 "whatever the ending: pprof, folded, html, svg, text, trace, speedscope",
	 .set = set_format},
	{"output", 'o', "FILE", FOR_REPORT,
	 "repeatable; .pb.gz, .folded, .html, .svg, .txt, or - for folded stacks on standard output (a top list on standard output)",
	 .set = add_output},
	{"format", 0, "NAME", FOR_REPORT,
	 "whatever the ending: pprof, folded, html, svg, text",
	 .set = set_report_format},
	{"json", 0, NULL, FOR_DUMP, "print JSON, for scripts", FLAG(json)},
	{},
};
/* clang-format on */
