/* The options that say which labels are read from a program's objects. */
#include "cli/topics.h"

/* clang-format off */
const struct option_spec label_options[] = {
	{"context-var", 0, "NAME", "label samples by this context variable; may be repeated",
	 LIST(rule_options, context_variables, "the name of a ContextVar")},
	{"trace-ids", 0, NULL, "label samples by the current OpenTelemetry span",
	 SWITCH(rule_options, trace_ids)},
	{"label-rules", 0, "FILE", "more rules for labels, beside those for route, job and test",
	 LIST(rule_options, files, "the name of a file")},
	{"no-request-labels", 0, NULL, "read no labels from programs: no route, job or test",
	 SWITCH(rule_options, has_none)},
	{},
};
/* clang-format on */
