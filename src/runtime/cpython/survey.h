/* Looks through a running interpreter's modules for the functions that rules for labels name. */
#pragma once

#include "base/message.h"
#include "runtime/cpython/target.h"
#include "runtime/labels/survey.h"

/*
 * For a target that has `labels`, with those rules. Appends what they find in each thread, as
 * message_add_array() does.
 */
void survey_read(struct target *target, const struct label_rules *rules, struct rule_survey *survey,
		 struct message *findings);
