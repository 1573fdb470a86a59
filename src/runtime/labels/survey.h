/* What a process has of the functions that rules start from, for `brood check`. */
#pragma once

#include "label_rules.h"

struct rule_survey {
	bool has_file[MAX_RULE_SITES]; /* loaded as a module */
	bool has_function[MAX_RULE_SITES];
	bool has_variable[MAX_RULES]; /* with which its path starts, or it needs none */
};
