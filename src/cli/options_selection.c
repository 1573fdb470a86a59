/* The options that say which processes. */
#include <string.h>

#include "base/units.h"
#include "cli/options.h"
#include "control.h"

#define MAX_PID 4194304 /* the kernel's PID_MAX_LIMIT */

/* Spaces and line ends separate too, so that `--pids "$(pgrep gunicorn)"` works. */
static const char *add_pids(struct options *options, const char *value)
{
	static const char expected[] = "process IDs separated by commas, such as 4711,4712";
	autofree char *copy = xstrdup(value);

	for (char *rest = copy, *item; (item = strsep(&rest, ","));) {
		bool any = false;

		for (char *word; (word = strsep(&item, " \t\r\n"));) {
			uint64_t pid;

			if (!*word)
				continue;
			if (parse_number(word, 1, MAX_PID, &pid) < 0)
				return expected;
			if (!pid_list_has(&options->pids, (pid_t)pid))
				array_push(&options->pids, (pid_t)pid);
			if (options->pids.count >= MAX_NAMED_PIDS)
				return "at most 4,095 processes; for more, use --children or no selection";
			any = true;
		}
		if (!any)
			return expected;
	}
	return NULL;
}

static const char *add_containers(struct options *options, const char *value)
{
	return selector_add_containers(&options->selector, value);
}

static const char *add_units(struct options *options, const char *value)
{
	return selector_add_units(&options->selector, value);
}

static const char *add_cgroups(struct options *options, const char *value)
{
	return selector_add_cgroups(&options->selector, value);
}

/* clang-format off */
const struct option_spec selection_options[] = {
	{"pids", 'p', "LIST", SAMPLING | FOR_REPORT,
	 "only these processes; comma-separated, and repeatable",
	 .set = add_pids},
	{"children", 0, NULL, SAMPLING,
	 "with --pids: their descendants too, present and future",
	 FLAG(children)},
	{"containers", 0, "LIST", SAMPLING | FOR_REPORT,
	 "only these containers or pods, running or future: names, IDs or patterns",
	 .set = add_containers},
	{"units", 0, "LIST", SAMPLING | FOR_REPORT,
	 "only these systemd units, running or future",
	 .set = add_units},
	{"cgroups", 0, "LIST", SAMPLING,
	 "only these cgroups, with all below them",
	 .set = add_cgroups},
	{"profile-spawned-processes", 0, NULL, SAMPLING,
	 "accepted; new processes are always profiled",
	 FLAG(spawned)},
	{},
};
/* clang-format on */
