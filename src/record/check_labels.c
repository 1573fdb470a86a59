#include "record/check_labels.h"

#include <stdio.h>

#include "base/text.h"
#include "capture/query.h"
#include "runtime/labels/findings.h"

#define ROW_FORMAT "%7s  %-10s %-44s %s"

/* What one process has shown of the rules. */
struct evidence {
	const struct rule_set *set;
	struct rule_survey survey;
	bool has_value[MAX_RULES], has_nothing[MAX_RULES];
	const struct rule_step *failed_at[MAX_RULES];
};

/* The rules for one label at one site, which stand in for each other. */
struct group {
	size_t site, first;
	bool has_value, has_nothing, has_variable, is_users;
	const struct rule_step *failed_at;
};

/* In a helper. The answer is the survey and then each stack's findings, or nothing at all. */
static void read_evidence(struct instance *instance, struct cursor question, struct message *answer)
{
	cleanup(suspended_list_clear) struct suspended_list list = {};
	autofree struct label_rules *rules = xnew(struct label_rules);
	autoarray struct message findings = {};
	struct rule_survey survey = {};

	message_take(&question, *rules);
	if (!instance->runtime->survey_rules(instance, rules, &survey, &findings))
		return;
	list.rules = rules;
	instance->runtime->list_suspended(instance, &list);
	array_each(stack, &list.stacks) {
		message_add(&findings, stack->findings_size);
		message_add_bytes(&findings, suspended_list_text(&list, stack->findings),
				  stack->findings_size);
	}
	message_add(answer, survey);
	message_add_bytes(answer, findings.items, findings.count);
}

static void take_stack(struct evidence *evidence, struct cursor findings)
{
	cleanup(label_values_clear) struct label_values values =
		findings_resolve(evidence->set, findings);
	struct finding finding;
	struct cursor contents;

	while (findings_next(evidence->set, &findings, &finding, &contents)) {
		enum rule_role role = evidence->set->rules.rules[finding.rule].role;

		if (role_is_condition(role) && !evidence->set->sources[finding.rule].origin &&
		    finding.kind != FOUND_MOVED)
			continue;
		evidence->has_value[finding.rule] |=
			finding.kind < FOUND_NOTHING || role == ROLE_WITHIN;
		evidence->has_nothing[finding.rule] |= finding.kind == FOUND_NOTHING;
		if (finding.kind == FOUND_MOVED && values.has_moved)
			evidence->failed_at[finding.rule] =
				&evidence->set->rules.steps[finding.step];
	}
}

static const char *label_of(const struct rule_set *set, size_t number)
{
	const struct label_rule *rule = &set->rules.rules[number];

	return rule->role == ROLE_HAND_OVER ? "*" : set->labels[rule->label];
}

/* Its `first` is another rule if an earlier one is of the same group. */
static struct group group_of(const struct evidence *evidence, size_t site_number, size_t member)
{
	const struct rule_set *set = evidence->set;
	const struct rule_site *site = &set->rules.sites[site_number];
	struct group group = {.site = site_number};

	for (size_t rule = site->first_rule + site->rule_count; rule-- > site->first_rule;) {
		if (label_of(set, rule) != label_of(set, member))
			continue;
		group.first = rule;
		group.has_value |= evidence->has_value[rule];
		group.has_nothing |= evidence->has_nothing[rule];
		group.has_variable |= evidence->survey.has_variable[rule] &&
				      set->rules.rules[rule].role != ROLE_OTHERWISE;
		group.is_users |= set->sources[rule].origin != NULL;
		group.failed_at = evidence->failed_at[rule] ?: group.failed_at;
	}
	return group;
}

static char *explain_step(const struct rule_step *step)
{
	const struct rule_name *name = &step->name;

	switch (step->kind) {
	case STEP_VARIABLE:
		return xasprintf("no: the function has no variable `%.*s`", name->length,
				 name->text);
	case STEP_CONTEXT:
		return xstrdup("no: two context variables of that name are set");
	case STEP_ATTRIBUTE:
		return xasprintf("no: there is no attribute `%.*s` to read", name->length,
				 name->text);
	case STEP_KEY:
		return xasprintf("no: what should have the key `%.*s` is no dictionary",
				 name->length, name->text);
	case STEP_INDEX:
		return xasprintf("no: what should have item %u is neither a tuple nor a list",
				 step->index);
	case STEP_PREFIX:
		return xstrdup("no: the path leads to no text");
	case STEP_SPAN:
		return xstrdup("no: the path leads to no SpanContext");
	case STEP_AWAITED:
		return xstrdup("no: the path leads to no future");
	default:
		return xstrdup("no: the path leads to neither text nor an integer");
	}
}

static char *verdict_on(const struct evidence *evidence, const struct group *group)
{
	const struct label_rules *rules = &evidence->set->rules;

	if (group->has_value)
		return xstrdup("yes");
	if (group->failed_at)
		return explain_step(group->failed_at);
	if (group->site == NO_SITE)
		return xstrdup("not now: no thread or task has it set");
	if (group->has_nothing)
		return xstrdup("so far: the path comes to None, or to what is not set");
	if (!evidence->survey.has_function[group->site])
		return xstrdup("no: the file is loaded, but that function was not found in it");
	if (!group->has_variable)
		return explain_step(&rules->steps[rules->rules[group->first].first_step]);
	return xstrdup("so far: the function is there, and no call is under way");
}

/* An earlier release may lack the function, and leave routing to the framework that it builds on.
 */
static bool is_stood_in_for(const struct evidence *evidence, const struct group *group)
{
	const struct rule_set *set = evidence->set;

	for (size_t site = NO_SITE + 1; site < set->rules.site_count; site++) {
		const struct rule_site *other = &set->rules.sites[site];

		if (set->rules.rules[other->first_rule].role == ROLE_MOUNT &&
		    evidence->survey.has_function[site] &&
		    label_of(set, other->first_rule) == label_of(set, group->first))
			return true;
	}
	return false;
}

static bool is_shown(const struct evidence *evidence, const struct group *group)
{
	const struct rule_survey *survey = &evidence->survey;
	enum rule_role role = evidence->set->rules.rules[group->first].role;

	if (group->site == NO_SITE || group->has_value || group->failed_at)
		return true;
	if (!survey->has_file[group->site] && !group->has_nothing)
		return false;
	if (group->is_users)
		return true;
	return role != ROLE_HAND_OVER && !role_is_condition(role) &&
	       (survey->has_function[group->site] || !is_stood_in_for(evidence, group));
}

static void add_rows(struct label_check *check, pid_t pid, const struct evidence *evidence)
{
	const struct rule_set *set = check->rules;
	autofree char *id = xasprintf("%d", pid);

	for (size_t number = 0; number < set->rules.site_count; number++) {
		const struct rule_site *site = &set->rules.sites[number];

		for (size_t rule = site->first_rule; rule < site->first_rule + site->rule_count;
		     rule++) {
			struct group group = group_of(evidence, number, rule);
			autofree char *verdict = NULL;

			if (group.first != rule || !is_shown(evidence, &group))
				continue;
			verdict = verdict_on(evidence, &group);
			check->is_loaded[number] = true;
			array_push(&check->rows, xasprintf(ROW_FORMAT, id, label_of(set, rule),
							   set->sources[rule].where, verdict));
		}
	}
}

void label_check_add(struct label_check *check, pid_t pid, const struct region *region)
{
	const struct interpreter *interpreter = region->file->interpreter;
	struct query query = {
		.job = {.read = read_evidence, .instance = {interpreter->runtime, .pid = pid}}};
	struct evidence evidence = {.set = check->rules};
	struct cursor answer;

	if (!check->rules)
		return;
	if (interpreter->runtime->survey_rules) {
		interpreter->runtime->attach(&query.job.instance, interpreter, region->bias, NULL);
		message_add(&query.question, check->rules->rules);
		query_run(&query);
	}
	answer = message_cursor(&query.answer);
	if (message_take(&answer, evidence.survey)) {
		while (answer.left >= sizeof(size_t)) {
			size_t size = message_take_count(&answer, 1);

			take_stack(&evidence, cursor_of(cursor_take(&answer, size), size));
		}
		add_rows(check, pid, &evidence);
	} else {
		check->unreadable += !query.has_failed && (query.job.time || !query.question.count);
	}
	array_free(&query.question);
	array_free(&query.answer);
}

static void print_unloaded(const struct label_check *check, size_t number)
{
	const struct rule_site *site = &check->rules->rules.sites[number];
	const char *origin = check->rules->sources[site->first_rule].origin;

	if (origin && !check->is_loaded[number])
		printf("%s matches no process: none has loaded a file whose path ends in %.*s.\n",
		       origin, site->file.length, site->file.text);
}

void label_check_finish(struct label_check *check)
{
	if (check->rows.count)
		printf("\n" ROW_FORMAT "\n", "PID", "LABEL", "RULE", "MATCHES");
	array_each(row, &check->rows)
		puts(*row);
	array_free_deep(&check->rows);
	for (size_t site = NO_SITE + 1; check->rules && site < check->rules->rules.site_count;
	     site++)
		print_unloaded(check, site);
	if (check->unreadable) {
		autofree char *count = text_counted(check->unreadable, "interpreter{s} {is|are}");

		printf("%s too old for labels such as route, or of a kind that has none.\n", count);
	}
}
