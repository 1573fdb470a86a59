/* The options that say which processes. */
#include <string.h>

#include "base/text.h"
#include "base/text_file.h"
#include "base/units.h"
#include "cli/topics.h"
#include "control.h"

#define MAX_PID 4194304 /* the kernel's PID_MAX_LIMIT */

/*
 * Spaces and line ends separate too, so that `--pids "$(pgrep gunicorn)"` works. A comma may stand
 * at either end, but two in a row have lost something between them.
 */
static const char *add_pids(void *field, const char *value)
{
	static const char expected[] = "process IDs separated by commas, such as 4711,4712";
	autofree char *copy = text_file_squeeze(value);
	pid_list *pids = field;

	if (!strpbrk(copy, DIGITS) || strstr(copy, ",,") || strstr(copy, ", ,"))
		return expected;
	for (char *rest = copy, *word; (word = strsep(&rest, ", "));) {
		uint64_t pid;

		if (!*word)
			continue;
		if (parse_number(word, 1, MAX_PID, &pid) < 0)
			return expected;
		if (!pid_list_has(pids, (pid_t)pid))
			array_push(pids, (pid_t)pid);
		if (pids->count >= MAX_NAMED_PIDS)
			return "at most 4,095 processes; for more, use --children or no selection";
	}
	return NULL;
}

static const char *add_containers(void *selector, const char *value)
{
	return selector_add_containers(selector, value);
}

static const char *add_units(void *selector, const char *value)
{
	return selector_add_units(selector, value);
}

static const char *add_cgroups(void *selector, const char *value)
{
	return selector_add_cgroups(selector, value);
}

static char *describe_pids(const void *pids)
{
	return text_counted(((const pid_list *)pids)->count, "process{es}");
}

static char *describe_containers(const void *selector)
{
	char *text = NULL;

	array_each(pattern, &((const struct selector *)selector)->containers) {
		bool is_pattern = strpbrk(pattern->text, ".[]()*+?{}|^$\\");

		text_list_add(&text, is_pattern ? "the pattern " : "the name or ID ",
			      pattern->text);
	}
	return text;
}

static char *describe_units(const void *selector)
{
	char *text = NULL;

	array_each(unit, &((const struct selector *)selector)->units)
		text_list_add(&text, "", *unit);
	return text;
}

static char *describe_cgroups(const void *selector)
{
	char *text = NULL;

	array_each(path, &((const struct selector *)selector)->cgroups)
		text_list_add(&text, "", **path ? *path : "/");
	return text;
}

/* clang-format off */
const struct option_spec selection_options[] = {
	{"pids", 'p', "LIST", "only these processes; comma-separated, and repeatable",
	 CUSTOM(process_selection, pids, add_pids), .describe = describe_pids},
	{"children", 0, NULL, "with --pids: their descendants too, present and future",
	 NEEDS_LIVE_PROCESSES, SWITCH(process_selection, children)},
	{"containers", 0, "LIST",
	 "only these containers or pods, running or future: names, IDs or patterns",
	 CUSTOM(process_selection, selector, add_containers), .describe = describe_containers},
	{"units", 0, "LIST", "only these systemd units, running or future",
	 CUSTOM(process_selection, selector, add_units), .describe = describe_units},
	{"cgroups", 0, "LIST", "only these cgroups, with all below them",
	 NEEDS_LIVE_PROCESSES, CUSTOM(process_selection, selector, add_cgroups), .describe = describe_cgroups},
	{"profile-spawned-processes", 0, NULL, "accepted; new processes are always profiled",
	 NEEDS_LIVE_PROCESSES, SWITCH(process_selection, spawned)},
	{},
};
/* clang-format on */
