/* Whether the host, and each Python process on it, can be profiled. */
#pragma once

#include "runtime/labels/rules.h"

/* Says so on standard output. Fails, and logs why, if the host can't. The rules may be NULL. */
int check_run(const struct rule_set *rules);
