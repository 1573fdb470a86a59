#include "report/report.h"

#include <errno.h>
#include <fnmatch.h>
#include <signal.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/log.h"
#include "base/text_file.h"
#include "base/units.h"
#include "cli/command_line.h"

#define EXIT_GREW 3
#define MOST_GROWTH 100000 /* percent */

struct report_flags {
	struct report_settings settings;
	const char *since, *until, *diff_since, *diff_until;
	uint64_t diff_ago_ns;
};

/* Times are kept as text: what `14:05` means depends on the other end of its range. */
static const char *set_moment(void *text, const char *value)
{
	static const char expected[] =
		"how long ago (10m, 1h30m, 2 days ago), today, yesterday, a local time of day (14:05), ISO 8601 (2026-12-25T14:05:00Z), or @ and seconds since 1970";
	autofree char *words = text_file_squeeze(value);

	*(const char **)text = value;
	if (time_range_parse(value, NULL, clock_ns(CLOCK_REALTIME), &(struct time_range){}) == 0)
		return NULL;
	if (fnmatch("[0-9]?([0-9])[-/.][0-9]?([0-9])[-/.][0-9]*", words, FNM_EXTMATCH) == 0)
		return "a date with the year first, as in ISO 8601 (2026-12-25), since either number could be the month";
	/* Here a colon has one meaning: 25:00 is wrong, not ambiguous. */
	return strchr(words, ':') ? expected : option_name_ambiguity(words, expected);
}

static const char *set_folded_mode(void *field, const char *value)
{
	static const char *const modes[] = {"cpu", "wall", "gil", "memory"};

	for (size_t i = 0; i < ARRAY_SIZE(modes); i++) {
		if (strcmp(value, modes[i]) == 0) {
			*(const char **)field = modes[i];
			return NULL;
		}
	}
	return "cpu, wall, gil or memory";
}

static const char *set_scaling(void *field, const char *value)
{
	static const char *const names[] = {[SCALED_TO_DURATION] = "duration",
					    [SCALED_TO_TOTAL] = "total",
					    [NOT_SCALED] = "none"};

	for (enum base_scaling scaling = SCALED_TO_DURATION; scaling <= NOT_SCALED; scaling++) {
		if (strcmp(value, names[scaling]) == 0) {
			*(enum base_scaling *)field = scaling;
			return NULL;
		}
	}
	return "duration, total or none";
}

static const char *set_gate(void *field, const char *value)
{
	struct gate *gate = field;

	gate->is_set = option_parse_percent(value, MOST_GROWTH, &gate->percent);
	return gate->is_set ? NULL : "a percentage from 0 to 100000, such as 10, 2.5 or 20%";
}

/* clang-format off */
const struct option_spec report_options[] = {
	{"since", 0, "WHEN", "only profiles from then on: 10m (ago), 14:05, yesterday, 2026-12-25T14:05:00Z",
	 CUSTOM(report_flags, since, set_moment)},
	{"until", 0, "WHEN", "only profiles up to then", CUSTOM(report_flags, until, set_moment)},
	{"diff", 0, "BASE", "show what grew and shrank since this profile or folder; repeatable",
	 LIST(report_flags, settings.base.paths, "a profile, or a daemon's folder")},
	{"diff-since", 0, "WHEN", "like --since, for BASE, which is INPUT unless --diff names it",
	 CUSTOM(report_flags, diff_since, set_moment)},
	{"diff-until", 0, "WHEN", "like --until, for BASE",
	 CUSTOM(report_flags, diff_until, set_moment)},
	{"diff-ago", 0, "TIME",
	 "compare with the range of --since and --until this much earlier, such as 1d",
	 DURATION(report_flags, diff_ago_ns, 1, UINT64_MAX, "a time above zero, such as 30m, 1d or 7d")},
	{"scale", 0, "HOW",
	 "scale BASE to the same duration or total, or none (duration; for memory, or with --fail-if-grew: none)",
	 KEYWORDS(report_flags, settings.scaling, set_scaling)},
	{"fail-if-grew", 0, "PERCENT",
	 "exit with 3 if the total, after filters, grew by more than this and by more than noise",
	 AMOUNT(report_flags, settings.gate, set_gate)},
	{"frequency", 'F', "HZ", "the rate at which folded inputs were sampled (99; from Python's profiler: 1000)",
	 NUMBER(report_flags, settings.reading.folded_frequency, 1, NS_PER_S,
		"a whole number of samples a second, such as 100")},
	{"folded-mode", 0, "MODE",
	 "what folded inputs measure, unless they say: cpu, wall, gil or memory (cpu; from Austin or Python's profiler: wall)",
	 KEYWORDS(report_flags, settings.reading.folded_mode, set_folded_mode)},
	{},
};
/* clang-format on */

static int choose_sides(struct report_flags *flags)
{
	struct report_side *shown = &flags->settings.shown, *base = &flags->settings.base;
	uint64_t now = clock_ns(CLOCK_REALTIME), ago = flags->diff_ago_ns;
	bool base_has_range = flags->diff_since || flags->diff_until;

	if (!shown->paths.count)
		return log_failure(
			-EINVAL,
			"brood report needs an INPUT: a profile, or a daemon's folder such as /var/lib/brood");
	array_each(path, &shown->paths)
		if (strcasecmp(*path, "ago") == 0 && access(*path, F_OK) < 0)
			return log_failure(
				-EINVAL,
				"'%s' is no INPUT. Quote a time that has spaces: --since '10m ago'",
				*path);
	if (!base->paths.count && (base_has_range || ago))
		array_each(path, &shown->paths)
			array_push(&base->paths, *path);

	if (time_range_parse(flags->since, flags->until, now, &shown->range) < 0)
		return log_failure(
			-EINVAL, "--until must be later than --since. A day stands for its start");
	if (time_range_parse(flags->diff_since, flags->diff_until, now, &base->range) < 0)
		return log_failure(-EINVAL, "--diff-until must be later than --diff-since");
	if (!ago)
		return 0;

	if (!flags->since || base_has_range)
		return log_failure(
			-EINVAL,
			"--diff-ago needs --since, and takes the place of --diff-since and --diff-until");
	base->range.since = MAX(shown->range.since, ago) - ago;
	base->range.until = MAX(flags->until ? shown->range.until : now, ago) - ago;
	return 0;
}

static int choose_outputs(struct report_flags *flags)
{
	struct outputs *outputs = &flags->settings.outputs;

	if (!outputs->paths.count && !outputs->format) {
		outputs->format = &text_format;
		outputs->options.omits_tree = true;
	}
	if (!outputs->paths.count)
		array_push(&outputs->paths, "-");

	if (outputs_resolve(outputs) < 0)
		return -EINVAL;
	array_each(output, &outputs->resolved)
		if (flags->settings.base.paths.count &&
		    (output->format == &pprof_format || output->format->needs_timeline))
			return log_failure(
				-EINVAL,
				"%s cannot hold a comparison. Write .html, .svg, .txt, .json or .folded",
				output->format->name);
	flags->settings.reading.times = outputs_need_timeline(outputs) ||
					outputs_have(outputs, "pprof") ||
					outputs_have(outputs, "html");
	return 0;
}

static int choose_tables(struct report_settings *settings)
{
	const struct listing *listing = &settings->outputs.options.listing;
	bool has_text = outputs_have(&settings->outputs, "text");

	if (listing->tree && !listing->imports && !has_text)
		return log_failure(-EINVAL,
				   "--tree is for text. Leave out -o, or write a .txt file");
	if ((listing->imports || listing->annotate) && !has_text &&
	    !outputs_have(&settings->outputs, "json"))
		return log_failure(
			-EINVAL,
			"--%s is for text and JSON. Leave out -o, or write a .txt or .json file",
			listing->imports ? "imports" : "annotate");
	if ((listing->has_least_share || listing->depth) && !has_text)
		log_warning("--min and --depth are for text, and change no other output");
	if (listing->annotate && settings->base.paths.count)
		return log_failure(
			-EINVAL,
			"--annotate can't compare, since an edit moves lines. Annotate each side by itself");
	return listing_options_finish(&settings->outputs, &settings->filters, &settings->filter);
}

static int choose_calls(struct report_settings *settings)
{
	const struct call_query *query = &settings->calls;

	if (call_options_check(query) < 0)
		return -EINVAL;
	if (call_query_is_empty(query))
		return 0;
	if (settings->base.paths.count)
		return log_failure(-EINVAL,
				   "single calls can't be compared. Ask about each side by itself");
	if (query->pattern && !query->slower_than_ns && !outputs_have(&settings->outputs, "text") &&
	    !outputs_have(&settings->outputs, "json"))
		return log_failure(
			-EINVAL,
			"--calls is for text and JSON. For other outputs, add --slower-than or use --focus");
	settings->reading.times = true;
	return 0;
}

static int choose_comparison(struct report_settings *settings)
{
	const struct outputs *outputs = &settings->outputs;

	if (!settings->base.paths.count && (settings->gate.is_set || settings->scaling))
		return log_failure(-EINVAL, "--%s needs a base. Add --diff",
				   settings->gate.is_set ? "fail-if-grew" : "scale");
	if (settings->gate.is_set && settings->scaling == SCALED_TO_TOTAL &&
	    !filters_select_any(&settings->filters) && !selection_names_any(&settings->selection))
		return log_failure(
			-EINVAL,
			"with --scale total the whole can't grow. Give --fail-if-grew a part of it, with --focus or --where");
	if (settings->gate.is_set && !settings->scaling)
		settings->scaling = NOT_SCALED;

	/* Times tell how much of a change is noise. */
	if (settings->base.paths.count)
		settings->reading.times = settings->gate.is_set || outputs_have(outputs, "text") ||
					  outputs_have(outputs, "json");
	return 0;
}

static void flags_clear(struct report_flags *flags)
{
	report_settings_clear(&flags->settings);
}

static int exit_status(int result)
{
	if (result == GATE_FAILED)
		return EXIT_GREW;
	if (result == -ETIME)
		return EXIT_USAGE;
	return result < 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}

static int run(struct command_line *line)
{
	cleanup(flags_clear) struct report_flags flags = {
		.settings.outputs.options = FORMAT_OPTIONS_DEFAULT,
	};

	if (!command_line_begin(line, &flags, NULL))
		return line->status;
	flags.settings.shown.paths = TAKE(line->inputs, (string_list){});
	if (frame_options_check(&flags.settings.filter) < 0 || choose_sides(&flags) < 0 ||
	    choose_outputs(&flags) < 0 || choose_tables(&flags.settings) < 0 ||
	    choose_calls(&flags.settings) < 0 || choose_comparison(&flags.settings) < 0)
		return EXIT_USAGE;

	/* Other outputs may follow one whose reader has had enough. */
	signal(SIGPIPE, SIG_IGN);
	return exit_status(report_run(&flags.settings));
}

static const struct topic topics[] = {
	TOPIC(selection, report_flags, settings.selection, .lacks = NEEDS_LIVE_PROCESSES),
	TOPIC(frame, report_flags, settings.filter),
	TOPIC(filter, report_flags, settings.filters),
	TOPIC(grouping, report_flags, settings.outputs.options.groups),
	LISTING_TOPICS(report_flags, settings.outputs.options),
	TOPIC(call, report_flags, settings.calls),
	TOPIC(report_output, report_flags, settings.outputs),
	{.options = report_options},
	{},
};

const struct command report_command = {
	.name = "report",
	.summary = "Join, filter, compare and convert profiles, or a daemon's folder",
	.operands = OPERANDS_INPUTS,
	.topics = topics,
	.run = run,
};
