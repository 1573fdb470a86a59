/* Any bytes as a file of rules for labels, and then as what those rules have found. */
#include <assert.h>
#include <string.h>

#include "base/text.h"
#include "base/text_file.h"
#include "runtime/labels/findings.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Each path must end within the table, since the kernel follows it without a count. */
static void check_rules(const struct rule_set *set)
{
	for (size_t rule = 0; rule < set->rule_count; rule++) {
		size_t step = set->rules.rules[rule].first_step;

		if (set->rules.steps[step].kind == STEP_NONE)
			continue;
		assert(set->rules.steps[step].kind <= STEP_CONTEXT);
		while (set->rules.steps[++step].kind < STEP_VALUE)
			assert(set->rules.steps[step].kind > STEP_CONTEXT &&
			       step + 1 < MAX_RULE_STEPS);
	}
}

static void check_values(const struct rule_set *set, struct cursor findings)
{
	cleanup(label_values_clear) struct label_values values = findings_resolve(set, findings);

	for (size_t label = 0; label < MAX_RULE_LABELS; label++) {
		const char *text = values.texts[label];
		autofree char *printable = text ? text_printable(text, strlen(text)) : NULL;

		assert(!text || (label < set->label_count && strlen(text) <= MAX_LABEL_BYTES &&
				 strcmp(text, printable) == 0));
	}
}

/* A NUL parts the two. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	cleanup(rule_set_freep) struct rule_set *set = NULL;
	size_t length = strnlen((const char *)data, size);
	autofree char *text = NULL;

	if (text_file_decode((const char *)data, length, &text) < 0 ||
	    rule_set_parse("fuzz.rules", text, &set) < 0)
		return 0;
	check_rules(set);
	if (length < size)
		check_values(set, cursor_of(data + length + 1, size - length - 1));
	return 0;
}
