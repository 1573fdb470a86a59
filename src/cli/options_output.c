/* The options that say which frames are shown, and where they are written. */
#include <errno.h>

#include "base/log.h"
#include "cli/topics.h"
#include "output/outputs.h"

static const char *set_groups(void *grouping, const char *value)
{
	if (grouping_parse(value, grouping) < 0)
		return "none, or up to 16 different labels such as route, container, process or thread, separated by commas and each of at most 128 bytes";
	return NULL;
}

static const char *set_format(void *field, const char *value)
{
	const struct format **format = field;

	*format = format_find(value);
	return *format ? NULL : "pprof, folded, html, svg, text, json, trace or speedscope";
}

/* clang-format off */
const struct option_spec frame_options[] = {
	{"python-only", 0, NULL, "Python frames alone", SWITCH(frame_filter, python_only)},
	{"interpreter-frames", 0, NULL, "keep the interpreter's own C frames",
	 SWITCH(frame_filter, interpreter_frames)},
	{"hide-library", 0, "PATTERN",
	 "drop the native frames of libraries such as 'libffi*'; repeatable",
	 LIST(frame_filter, hidden_libraries, "a pattern, such as 'libffi*'")},
	{"no-lines", 0, NULL, "merge by function", SWITCH(frame_filter, no_lines)},
	{},
};

const struct option_spec grouping_options[] = {
	{"group-by", 0, "LIST",
	 "labels for a table above the list, and for root frames: route, job, test, container, unit, process, pid, thread, task, state, phase, memory, any other, or none (process)",
	 KEYWORDS_WHOLE(set_groups), .tidy = grouping_tidy},
	{},
};

const struct option_spec record_output_options[] = {
	{"output", 'o', "FILE",
	 "repeatable; .pb.gz, .folded, .html, .svg, .txt, .json, .trace.json, .speedscope.json, or - for standard output (brood-TIME.pb.gz and brood-TIME.html)",
	 LIST(outputs, paths, "a file's name, or - for standard output")},
	{"format", 0, "NAME", "whatever the ending: pprof, folded, html, svg, text, json, trace, speedscope",
	 KEYWORDS(outputs, format, set_format)},
	{},
};

const struct option_spec report_output_options[] = {
	{"output", 'o', "FILE",
	 "repeatable; .pb.gz, .folded, .html, .svg, .txt, .json, .trace.json, .speedscope.json, or - for folded stacks on standard output (a top list on standard output)",
	 LIST(outputs, paths, "a file's name, or - for standard output")},
	{"format", 0, "NAME", "whatever the ending: pprof, folded, html, svg, text, json, trace, speedscope",
	 KEYWORDS(outputs, format, set_format)},
	{},
};
/* clang-format on */

int frame_options_check(const struct frame_filter *filter)
{
	if (filter->python_only && filter->interpreter_frames)
		return log_failure(
			-EINVAL,
			"--python-only drops the frames that --interpreter-frames keeps. Use one of them");
	return 0;
}
