/* sudo drops the variables that make a Python environment active, but still has them itself. */
#pragma once

#include "base/array.h"

/* Each is `NAME=VALUE`. */
typedef ARRAY(char *) variable_list;

void variables_clear(variable_list *variables);

/*
 * Those of sudo's caller that choose a Python, and that COMMAND lacks. None unless sudo itself has
 * started brood, and was given no PATH.
 */
variable_list caller_variables(void);

/* The PATH among them, or else brood's own. */
const char *caller_path(const variable_list *variables);
