/* The options that ask about single calls. */
#include <errno.h>

#include "base/log.h"
#include "cli/topics.h"
#include "output/calls/calls.h"

#define A_TIME "a time above zero, such as 100ms or 1.5s"

/* clang-format off */
const struct option_spec call_options[] = {
	{"calls", 0, "PATTERN",
	 "list single calls of the functions that match: how many, how long, and what the longest did",
	 .type = OPTION_TEXT, .offset = FIELD(call_query, pattern, const char *),
	 .expected = "a function's name, a part of a frame's text, or a POSIX extended pattern"},
	{"slower-than", 0, "TIME", "with --calls: only samples within calls this long, in every output",
	 DURATION(call_query, slower_than_ns, 1, UINT64_MAX, A_TIME)},
	{"blocking", 0, "TIME", "list each time that one task kept its event loop this long, and where",
	 DURATION(call_query, blocking_ns, 1, UINT64_MAX, A_TIME)},
	{},
};
/* clang-format on */

int call_options_check(const struct call_query *query)
{
	if (query->pattern && query->blocking_ns)
		return log_failure(
			-EINVAL,
			"--calls and --blocking each list calls. Ask one question at a time");
	if (query->slower_than_ns && !query->pattern)
		return log_failure(-EINVAL,
				   "--slower-than needs --calls, to say which function's calls");
	return 0;
}
