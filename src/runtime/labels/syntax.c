#include "runtime/labels/syntax.h"

#include <string.h>

#include "base/text.h"
#include "base/text_file.h"
#include "base/units.h"
#include "profile/profile.h"

#define LETTERS "_abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define HAND_OVER_LABEL "*"
#define WITHIN_PATH "(within)"
#define NAME_LIMITS "of 1 to 62 ASCII characters"

void written_rule_clear(struct written_rule *rule)
{
	free(rule->label);
	free(rule->where);
	free(rule->origin);
	array_free(&rule->steps);
}

bool rule_name_set(struct rule_name *name, const char *text, size_t length)
{
	if (!length || length > MAX_RULE_NAME)
		return false;
	for (size_t i = 0; i < length; i++)
		if (text[i] < ' ' || text[i] > '~')
			return false;
	memcpy(name->text, text, length);
	name->length = length;
	return true;
}

/* Those of every profile, and those that pushes add. */
static bool is_reserved(const char *label)
{
	static const char *const pushed[] = {"service_name", "host", "workload"};

	for (size_t i = 0; i < ARRAY_SIZE(pushed); i++)
		if (strcmp(label, pushed[i]) == 0)
			return true;
	return label_is_broods(label);
}

static char *set_label(struct written_rule *rule, const char *label)
{
	size_t length = strlen(label);

	if (!strspn(label, LETTERS) || text_after(label, "__") || length > MAX_RULE_NAME ||
	    strspn(label, LETTERS DIGITS ".-") != length)
		return xasprintf(
			"'%.200s' can't name a label. That takes up to 62 letters, digits, _, . and -, and starts with a letter or one _",
			label);
	if (is_reserved(label))
		return xasprintf("brood has a label of its own called %s", label);
	rule->label = xstrdup(label);
	return NULL;
}

static char *set_site(struct written_rule *rule, const char *where)
{
	const char *file = text_after(where, "./") ?: where, *colon = strrchr(file, ':'), *dot;
	struct rule_site *site = &rule->site;

	rule->where = xstrdup(where);
	if (strcmp(where, CONTEXT_SITE) == 0)
		return NULL;
	if (!colon || colon[1] == '\0' || strchr(DIGITS, colon[1]) || strpbrk(colon, "()"))
		return xasprintf("'%.200s' is neither FILE:FUNCTION nor `context`", where);
	dot = strrchr(colon, '.') ?: colon;
	if (strchr(file, ':') != colon || strpbrk(file, "*?\\"))
		return xasprintf("'%.200s' should have one colon, after the plain end of a path",
				 where);
	if (!rule_name_set(&site->file, file, colon - file) ||
	    !rule_name_set(&site->qualified, colon + 1, strlen(colon + 1)) ||
	    !rule_name_set(&site->function, dot + 1, strlen(dot + 1)))
		return xasprintf("'%.200s' needs a file and a function, each " NAME_LIMITS
				 ". The end of the file's path is enough",
				 where);
	return NULL;
}

/* `[0]`, `[key]`, `['key']` or `[prefix*]`. Returns what follows, or NULL if it is none of them. */
static const char *parse_brackets(const char *text, struct rule_step *step)
{
	bool is_quoted = text[1] == '\'' || text[1] == '"';
	const char *key = text + 1 + is_quoted, *end = strchr(key, is_quoted ? text[1] : ']');
	autofree char *inside = NULL;
	uint64_t index;

	if (!end || end[is_quoted] != ']')
		return NULL;
	inside = xstrndup(key, end - key);
	if (!is_quoted && *inside && !inside[strspn(inside, "-:" DIGITS)]) {
		if (step->kind == STEP_CONTEXT || parse_number(inside, 0, UINT16_MAX, &index) < 0)
			return NULL;
		*step = (struct rule_step){.kind = STEP_INDEX, .index = index};
		return end + 1;
	}
	step->name.is_prefix = !is_quoted && text_ends_with(inside, "*");
	return rule_name_set(&step->name, key, end - key - step->name.is_prefix)
		       ? end + 1 + is_quoted
		       : NULL;
}

static const char *parse_step(const char *text, bool is_first, bool has_frame,
			      struct rule_step *step)
{
	size_t length;

	if (*text == '[') {
		step->kind = is_first ? STEP_CONTEXT : STEP_KEY;
		return parse_brackets(text, step);
	}
	if (!is_first && *text++ != '.')
		return NULL;
	step->kind = !is_first ? STEP_ATTRIBUTE : has_frame ? STEP_VARIABLE : STEP_CONTEXT;
	length = strspn(text, LETTERS) ? strspn(text, LETTERS DIGITS) : 0;
	return rule_name_set(&step->name, text, length) ? text + length : NULL;
}

static char *set_path(struct written_rule *rule, const char *path)
{
	for (const char *rest = path, *next; *rest; rest = next) {
		struct rule_step step = {};

		next = parse_step(rest, rest == path, rule->site.file.length, &step);
		if (!next)
			return xasprintf(
				"the path can't go on with '%.200s'. It is a name, followed by any of .name, [key], [prefix*] and [0], with names " NAME_LIMITS,
				rest);
		step.is_optional = *next == '?';
		next += step.is_optional;
		array_push(&rule->steps, step);
	}
	return NULL;
}

static bool take_character(const char *word, const char *prefix, char *ret)
{
	const char *value = text_after(word, prefix);

	if (!value || value[0] <= ' ' || value[0] > '~' || value[1])
		return false;
	*ret = value[0];
	return true;
}

/* False if it is unknown, or doesn't go with those before. */
static bool take_word(struct written_rule *rule, struct rule_step *end, const char *word)
{
	static const struct {
		const char *word;
		enum rule_role role;
		enum step_kind end;
	} meanings[] = {
		{"otherwise", ROLE_OTHERWISE, STEP_VALUE}, {"mount", ROLE_MOUNT, STEP_VALUE},
		{"prefix", ROLE_PREFIX, STEP_VALUE},	   {"needs", ROLE_NEEDS, STEP_OBJECT},
		{"provides", ROLE_PROVIDES, STEP_OBJECT},  {"mounted", ROLE_MOUNTED, STEP_PREFIX},
		{"awaited", ROLE_VALUE, STEP_AWAITED},	   {"span", ROLE_VALUE, STEP_SPAN},
	};

	for (size_t i = 0; i < ARRAY_SIZE(meanings); i++) {
		bool has_role = meanings[i].role != ROLE_VALUE;
		bool has_end = meanings[i].end != STEP_VALUE;

		if (strcmp(word, meanings[i].word) != 0)
			continue;
		if ((has_role && rule->role != ROLE_VALUE) || (has_end && end->kind != STEP_VALUE))
			return false;
		rule->role = has_role ? meanings[i].role : rule->role;
		end->kind = has_end ? meanings[i].end : end->kind;
		return true;
	}
	return take_character(word, "until=", &end->until) ||
	       take_character(word, "after=", &end->after) ||
	       take_character(word, "blank=", &end->blank);
}

static char *set_end(struct written_rule *rule, const char *label, struct rule_step end)
{
	bool hands_over = strcmp(label, HAND_OVER_LABEL) == 0;

	array_push(&rule->steps, end);
	if (hands_over != (end.kind == STEP_AWAITED) ||
	    (hands_over && (rule->role != ROLE_VALUE || !rule->site.file.length)))
		return xstrdup(
			"`awaited` goes with a function and the label *, and with nothing else");
	if (rule->role == ROLE_WITHIN && !rule->site.file.length)
		return xstrdup(WITHIN_PATH " goes with a function");
	if (end.kind == STEP_SPAN ? strcmp(label, TRACE_ID_LABEL) != 0 : label_is_of_trace(label))
		return xstrdup(
			"trace_id and span_id come from --trace-ids, by a rule `trace_id ... span`");
	if (hands_over)
		rule->role = ROLE_HAND_OVER;
	return hands_over ? NULL : set_label(rule, label);
}

/* Cuts it off a squeezed line. A key in quotes may have spaces. NULL at the end, or at a comment.
 */
static char *next_word(char **rest)
{
	char *word = *rest, *end = word;

	if (!*word || *word == '#')
		return NULL;
	for (; *end && *end != ' '; end++)
		if (end[0] == '[' && (end[1] == '\'' || end[1] == '"'))
			end = strchr(end + 2, end[1]) ?: end;
	*rest = end + (*end == ' ');
	*end = '\0';
	return word;
}

char *rule_parse(const char *line, struct written_rule *rule)
{
	autofree char *words = text_file_squeeze(line);
	char *rest = words, *label = next_word(&rest), *where = next_word(&rest), *problem;
	const char *path = next_word(&rest);
	struct rule_step end = {.kind = STEP_VALUE};

	if (!label)
		return NULL;
	if (!path)
		return xstrdup(
			"a rule has a label, a function and a path, as in `route shop/app.py:handle request.route`");
	if (strcmp(path, WITHIN_PATH) == 0) {
		rule->role = ROLE_WITHIN;
		end.kind = STEP_NONE;
		path = "";
	}
	problem = set_site(rule, where) ?: set_path(rule, path);
	for (const char *word; !problem && (word = next_word(&rest));)
		if (!take_word(rule, &end, word))
			problem = xasprintf(
				"'%.200s' can't follow the path. That takes until=C, after=C, blank=C, one of mount, prefix and otherwise, and either awaited or span; or else one of needs, provides and mounted",
				word);
	return problem ?: set_end(rule, label, end);
}

char *rule_for_context_variable(const char *name, struct written_rule *rule)
{
	struct rule_step variable = {.kind = STEP_CONTEXT};

	rule->where = xstrdup(CONTEXT_SITE);
	rule_name_set(&variable.name, name, strlen(name)); /* as any label's can be */
	array_push(&rule->steps, variable);
	array_push(&rule->steps, (struct rule_step){.kind = STEP_VALUE});
	return label_is_of_trace(name) ? xasprintf("%s is the label of --trace-ids", name)
				       : set_label(rule, name);
}
