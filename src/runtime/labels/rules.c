#include "runtime/labels/rules.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <xxhash.h>

#include "base/log.h"
#include "base/text.h"
#include "base/text_file.h"
#include "base/units.h"
#include "profile/profile.h"
#include "runtime/labels/syntax.h"

#define MAX_FILE_SIZE MIB(1)

__asm__(".pushsection .rodata\nbuiltin_rules: .incbin \"src/runtime/labels/builtin.rules\"\n"
	".byte 0\n.popsection");
extern const char builtin_rules[] __attribute__((visibility("hidden")));

/* In the order in which they are tried. */
struct draft {
	ARRAY(struct written_rule) rules;
	bool wants_spans;
};

void rule_options_clear(struct rule_options *options)
{
	array_free(&options->files);
	array_free(&options->context_variables);
}

static void draft_clear(struct draft *draft)
{
	array_each(rule, &draft->rules)
		written_rule_clear(rule);
	array_free(&draft->rules);
}

static bool same_name(const struct rule_name *a, const struct rule_name *b)
{
	return memcmp(a, b, sizeof(*a)) == 0;
}

static bool same_site(const struct rule_site *a, const struct rule_site *b)
{
	return same_name(&a->file, &b->file) && same_name(&a->qualified, &b->qualified);
}

static bool one_ends_the_other(const struct rule_name *a, const struct rule_name *b, char separator)
{
	size_t extra;

	if (a->length < b->length)
		return one_ends_the_other(b, a, separator);
	extra = a->length - b->length;
	return memcmp(a->text + extra, b->text, b->length) == 0 &&
	       (!extra || a->text[extra - 1] == separator);
}

/* Code is at one site at most, so the other's rules would never be tried. */
static int check_overlap(const struct draft *draft, const struct written_rule *rule)
{
	const struct rule_site *site = &rule->site;

	array_each(other, &draft->rules) {
		const struct written_rule *own = rule->origin ? rule : other;

		if (site->file.length && other->site.file.length &&
		    !same_site(site, &other->site) &&
		    one_ends_the_other(&site->file, &other->site.file, '/') &&
		    one_ends_the_other(&site->qualified, &other->site.qualified, '.'))
			return log_failure(
				-EINVAL,
				"%s: %s may be the function that %s calls %s. Write it the same way, or so that the two differ",
				own->origin, own->where,
				rule->origin ? other->origin : "a built-in rule",
				rule->origin ? other->where : rule->where);
	}
	return 0;
}

/* Takes over the rule's contents. */
static int add_rule(struct draft *draft, struct written_rule *rule)
{
	const struct written_rule *last =
		draft->rules.count ? &draft->rules.items[draft->rules.count - 1] : NULL;

	if (!rule->steps.count ||
	    (rule->steps.items[rule->steps.count - 1].kind == STEP_SPAN && !draft->wants_spans))
		return 0;
	if (rule->role == ROLE_OTHERWISE && !(last && same_site(&last->site, &rule->site)))
		return log_failure(-EINVAL, "%s: `otherwise` needs a rule for %s right before it",
				   rule->origin, rule->where);
	if (draft->rules.count == MAX_RULES)
		return log_failure(-EINVAL,
				   "there are more than %d rules for labels, with brood's own",
				   MAX_RULES);
	if (check_overlap(draft, rule) < 0)
		return -EINVAL;
	array_push(&draft->rules, TAKE(*rule, (struct written_rule){}));
	return 0;
}

/* `file` is NULL for those that are built in. */
static int add_text(struct draft *draft, const char *file, char *text)
{
	unsigned number = 0;

	for (const char *line; (line = text_file_next_line(&text));) {
		cleanup(written_rule_clear) struct written_rule rule = {};
		autofree char *problem = rule_parse(line, &rule);

		number++;
		rule.origin = file ? xasprintf("%s:%u", file, number) : NULL;
		if (problem)
			return log_failure(-EINVAL, "%s:%u: %s", file ?: "builtin.rules", number,
					   problem);
		if (add_rule(draft, &rule) < 0)
			return -EINVAL;
	}
	return 0;
}

static int add_file(struct draft *draft, const char *path)
{
	/* A pipe that nobody writes to is empty, rather than a wait without end. */
	autoclose int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	autofree char *text = NULL;
	size_t count = draft->rules.count;
	int r = fd < 0 || fcntl(fd, F_SETFL, 0) < 0 ? -errno
						    : text_file_read(fd, MAX_FILE_SIZE, &text);

	if (r == -EILSEQ)
		return log_failure(r, "%s is not text. Save it as UTF-8", path);
	if (r == -EFBIG)
		return log_failure(r, "%s is larger than a file of rules may be, 1 MiB", path);
	if (r < 0)
		return log_failure(r, "cannot read the rules in %s: %s", path, strerror(-r));
	r = add_text(draft, path, text);
	if (r == 0 && draft->rules.count == count)
		log_warning("%s has no rules for labels", path);
	return r;
}

static int add_context_variable(struct draft *draft, const char *name)
{
	cleanup(written_rule_clear) struct written_rule rule = {.origin = xstrdup("--context-var")};
	autofree char *problem = rule_for_context_variable(name, &rule);

	if (problem && strchr(name, ','))
		return log_failure(-EINVAL, "--context-var takes one name. Repeat it for each");
	if (problem)
		return log_failure(
			-EINVAL,
			"--context-var: %s. Choose the label in a file for --label-rules: `LABEL context ['%.200s']`",
			problem, name);
	return add_rule(draft, &rule);
}

size_t rule_set_label(const struct rule_set *set, const char *name)
{
	size_t label = 0;

	while (label < set->label_count && strcmp(set->labels[label], name) != 0)
		label++;
	return label;
}

static bool add_label(struct rule_set *set, const char *name)
{
	size_t at = set->label_count;

	if (!name || rule_set_label(set, name) < set->label_count)
		return true;
	if (set->label_count == MAX_RULE_LABELS)
		return false;
	for (set->label_count++; at && strcmp(set->labels[at - 1], name) > 0; at--)
		set->labels[at] = set->labels[at - 1];
	set->labels[at] = xstrdup(name);
	return true;
}

/* False if there are too many. */
static bool add_labels(struct rule_set *set, const struct draft *draft)
{
	array_each(rule, &draft->rules)
		if (!add_label(set, rule->label))
			return false;
	return rule_set_label(set, TRACE_ID_LABEL) == set->label_count ||
	       add_label(set, SPAN_ID_LABEL);
}

static bool add_sites(struct label_rules *rules, const struct draft *draft)
{
	rules->site_count = NO_SITE + 1;
	array_each(rule, &draft->rules) {
		size_t at = 0;

		while (at < rules->site_count && !same_site(&rules->sites[at], &rule->site))
			at++;
		if (at == MAX_RULE_SITES)
			return false;
		if (at == rules->site_count)
			rules->sites[rules->site_count++] = rule->site;
	}
	return true;
}

static bool add_rules_of(struct rule_set *set, struct rule_site *site, struct draft *draft,
			 size_t *step_count)
{
	site->first_rule = set->rule_count;
	array_each(rule, &draft->rules) {
		if (!same_site(site, &rule->site))
			continue;
		if (rule->steps.count > MAX_RULE_STEPS - *step_count)
			return false;
		set->rules.rules[set->rule_count] =
			(struct label_rule){rule->label ? rule_set_label(set, rule->label) : 0,
					    rule->role, *step_count};
		set->sources[set->rule_count++] =
			(struct rule_source){TAKE_PTR(rule->where), TAKE_PTR(rule->origin)};
		array_each(step, &rule->steps)
			set->rules.steps[(*step_count)++] = *step;
		site->rule_count++;
		site->has_mounts |= rule->role == ROLE_MOUNT || rule->role == ROLE_PREFIX;
	}
	return true;
}

static int compile(struct draft *draft, struct rule_set **ret)
{
	static const char *const relays[RELAY_COUNT] = RELAY_NAMES;
	cleanup(rule_set_freep) struct rule_set *set = xnew(struct rule_set);
	struct label_rules *rules = &set->rules;
	size_t step_count = 0;

	if (!add_labels(set, draft))
		return log_failure(-EINVAL, "the rules give more than %d labels, with brood's own",
				   MAX_RULE_LABELS);
	if (!add_sites(rules, draft))
		return log_failure(-EINVAL,
				   "the rules name more than %d functions, with brood's own",
				   MAX_RULE_SITES - 1);
	for (size_t i = 0; i < rules->site_count; i++)
		if (!add_rules_of(set, &rules->sites[i], draft, &step_count))
			return log_failure(
				-EINVAL,
				"the rules' paths have more than %d steps, with brood's own",
				MAX_RULE_STEPS);
	for (size_t i = 0; i < RELAY_COUNT; i++)
		rule_name_set(&rules->relays[i], relays[i], strlen(relays[i]));
	*ret = TAKE_PTR(set);
	return 0;
}

int rule_set_load(const struct rule_options *options, struct rule_set **ret)
{
	cleanup(draft_clear) struct draft draft = {.wants_spans = options->trace_ids};
	autofree char *builtin = xstrdup(builtin_rules);

	if (options->has_none) {
		if (options->files.count || options->context_variables.count || options->trace_ids)
			log_warning(
				"with --no-request-labels, --label-rules, --context-var and --trace-ids have no effect");
		*ret = NULL;
		return 0;
	}
	array_each(name, &options->context_variables)
		if (add_context_variable(&draft, *name) < 0)
			return -EINVAL;
	array_each(path, &options->files)
		if (add_file(&draft, *path) < 0)
			return -EINVAL;
	return add_text(&draft, NULL, builtin) ?: compile(&draft, ret);
}

int rule_set_parse(const char *file, char *text, struct rule_set **ret)
{
	cleanup(draft_clear) struct draft draft = {.wants_spans = true};

	return add_text(&draft, file, text) ?: compile(&draft, ret);
}

void rule_set_free(struct rule_set *set)
{
	if (!set)
		return;
	for (size_t i = 0; i < set->rule_count; i++) {
		free(set->sources[i].where);
		free(set->sources[i].origin);
	}
	for (size_t i = 0; i < set->label_count; i++)
		free(set->labels[i]);
	free(set);
}

uint64_t rule_set_hash(const struct rule_set *set)
{
	uint64_t hash = set ? XXH3_64bits(&set->rules, sizeof(set->rules)) : 0;

	for (size_t i = 0; set && i < set->label_count; i++)
		hash = XXH3_64bits_withSeed(set->labels[i], strlen(set->labels[i]), hash);
	return hash;
}
