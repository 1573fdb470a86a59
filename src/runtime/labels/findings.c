#include "runtime/labels/findings.h"

#include <string.h>
#include <sys/param.h>

#include "base/text.h"
#include "runtime/code.h"

#define ELLIPSIS "\u2026"
#define TRACE_ID_DIGITS 32
#define SPAN_ID_DIGITS 16

/* Beside the labels' own bits. */
#define HAND_OVER_BIT (1U << MAX_RULE_LABELS)

typedef unsigned __int128 uint128_t;

/* Sets of labels are bits. */
struct resolver {
	const struct rule_set *set;
	struct label_values values;
	unsigned moved, answered; /* in the frame at hand */
	unsigned barred;
	unsigned expected, mounted;	  /* until a rule further out is met, or gives a prefix */
	unsigned whole;			  /* to which frames further out add nothing */
	uint64_t needed[MAX_RULE_LABELS]; /* an object's address, or 0 */
};

void label_values_clear(struct label_values *values)
{
	for (size_t label = 0; label < MAX_RULE_LABELS; label++)
		free(TAKE_PTR(values->texts[label]));
}

bool findings_next(const struct rule_set *set, struct cursor *findings, struct finding *ret,
		   struct cursor *contents)
{
	const void *bytes;

	if (!cursor_read(findings, ret, sizeof(*ret)) || ret->rule >= set->rule_count)
		return false;
	bytes = cursor_take(findings, roundup(ret->size, sizeof(*ret)));
	*contents = cursor_of(bytes, bytes ? ret->size : 0);
	return bytes;
}

/* False if it takes more than 128 bits. */
static bool read_number(const struct finding *finding, struct cursor digits, uint128_t *ret)
{
	uint32_t digit;

	*ret = 0;
	for (unsigned shift = 0; cursor_read(&digits, &digit, sizeof(digit));
	     shift += finding->width) {
		if (shift >= 128 || (uint128_t)digit << shift >> shift != digit)
			return false;
		*ret |= (uint128_t)digit << shift;
	}
	return true;
}

/* With at least so many digits. */
static char *number_text(uint128_t number, unsigned base, int digits, bool is_negative)
{
	char text[48], *start = text + sizeof(text);

	*--start = '\0';
	for (; digits-- > 0 || number; number /= base)
		*--start = "0123456789abcdef"[number % base];
	return xasprintf("%s%s", is_negative ? "-" : "", start);
}

/* Where a count of hexadecimal digits is given, it is an ID. NULL if it is none. */
static char *text_of(const struct finding *finding, struct cursor contents, int hex_digits)
{
	uint128_t number;

	if (finding->kind == FOUND_TEXT)
		return finding->width <= sizeof(uint32_t) ? python_text(contents, finding->width)
							  : NULL;
	if (!read_number(finding, contents, &number))
		return NULL;
	if (!hex_digits)
		return number_text(number, 10, 1, finding->is_negative);
	return number && !finding->is_negative && !(number >> (4 * hex_digits - 1) >> 1)
		       ? number_text(number, 16, hex_digits, false)
		       : NULL;
}

static void bar(struct resolver *resolver, unsigned labels, bool *why)
{
	*why |= (labels & ~resolver->barred) != 0;
	resolver->barred |= labels;
}

/* If none of a function's rules fits, a frame further out would give only a part of the truth. */
static void leave_frame(struct resolver *resolver)
{
	bar(resolver, resolver->moved & ~resolver->answered, &resolver->values.has_moved);
	resolver->moved = resolver->answered = 0;
}

/* Takes over the text. One that comes second is a mount's. */
static void add_text(struct resolver *resolver, size_t label, char *text)
{
	char **value = &resolver->values.texts[label];
	autofree char *inner = TAKE_PTR(*value), *outer = text;

	resolver->mounted &= ~(1U << label);
	if (!text)
		bar(resolver, 1U << label, &resolver->values.has_unread);
	else if (!inner)
		*value = TAKE_PTR(outer);
	else
		*value = xasprintf("%s%s%s", outer,
				   *inner == '/' || text_ends_with(outer, "/") ? "" : "/", inner);
}

/* A mount's path starts with a slash. Anything else is the start of a URL that matched none. */
static char *prefix_of(const struct finding *finding, struct cursor contents)
{
	autofree char *text = text_of(finding, contents, 0);

	return text && *text != '/' ? xstrdup(ELLIPSIS) : TAKE_PTR(text);
}

/* Once it is provided, what lies further out is of another request, which has made this one. */
static void take_condition(struct resolver *resolver, const struct label_rule *rule,
			   struct cursor contents)
{
	uint64_t *needed = &resolver->needed[rule->label], object;

	if (rule->role == ROLE_WITHIN)
		resolver->expected |= 1U << rule->label;
	if (!cursor_read(&contents, &object, sizeof(object)))
		return;
	if (rule->role == ROLE_MOUNTED) {
		resolver->mounted |= 1U << rule->label;
	} else if (rule->role == ROLE_NEEDS) {
		*needed = *needed ?: object;
	} else if (object == *needed) {
		*needed = 0;
		if (resolver->values.texts[rule->label])
			resolver->whole |= 1U << rule->label;
	}
}

static void take_finding(struct resolver *resolver, const struct finding *finding,
			 struct cursor contents)
{
	const struct label_rules *rules = &resolver->set->rules;
	const struct label_rule *rule = &rules->rules[finding->rule];
	unsigned bit = rule->role == ROLE_HAND_OVER ? HAND_OVER_BIT : 1U << rule->label;
	bool is_span = rules->steps[finding->step].kind == STEP_SPAN;

	if (resolver->whole & bit)
		return;
	if (role_is_condition(rule->role) && finding->kind <= FOUND_NOTHING) {
		take_condition(resolver, rule, contents);
		return;
	}
	resolver->expected &= ~bit;
	if (rule->role == ROLE_OTHERWISE)
		resolver->answered &= ~bit;
	if (finding->kind == FOUND_MOVED)
		resolver->moved |= bit;
	else if (finding->kind >= FOUND_UNREAD)
		bar(resolver, bit, &resolver->values.has_unread);
	else
		resolver->answered |= bit;

	if (finding->kind >= FOUND_NOTHING || bit == HAND_OVER_BIT)
		return;
	if (rule->role == ROLE_PREFIX)
		add_text(resolver, rule->label, prefix_of(finding, contents));
	else if (!is_span)
		add_text(resolver, rule->label, text_of(finding, contents, 0));
	else if (finding->kind == FOUND_SPAN)
		add_text(resolver, rule->label, text_of(finding, contents, TRACE_ID_DIGITS));
	else
		add_text(resolver, rule_set_label(resolver->set, SPAN_ID_LABEL),
			 text_of(finding, contents, SPAN_ID_DIGITS));
}

static char *as_value(const char *raw)
{
	char *text = text_printable(raw, strlen(raw));
	size_t size = MAX_LABEL_BYTES - strlen(ELLIPSIS);

	if (strlen(text) <= MAX_LABEL_BYTES)
		return text;
	while ((text[size] & 0xc0) == 0x80)
		size--;
	memcpy(text + size, ELLIPSIS, sizeof(ELLIPSIS));
	return text;
}

/* The IDs of a trace and of its span are of use only together. */
static void pair_ids(struct resolver *resolver)
{
	size_t trace = rule_set_label(resolver->set, TRACE_ID_LABEL);
	size_t span = rule_set_label(resolver->set, SPAN_ID_LABEL);
	unsigned both = 1U << trace | 1U << span;

	if (trace < resolver->set->label_count &&
	    (resolver->barred & both || !resolver->values.texts[trace] ||
	     !resolver->values.texts[span]))
		resolver->barred |= both;
}

struct label_values findings_resolve(const struct rule_set *set, struct cursor findings)
{
	struct resolver resolver = {.set = set};
	struct finding finding;
	struct cursor contents;
	uint8_t frame = 0;

	if (findings.left >= FINDINGS_FULL)
		return (struct label_values){.has_unread = true};
	while (findings_next(set, &findings, &finding, &contents)) {
		if (TAKE(frame, finding.frame) != finding.frame)
			leave_frame(&resolver);
		take_finding(&resolver, &finding, contents);
	}
	leave_frame(&resolver);
	bar(&resolver, resolver.expected, &resolver.values.has_moved);
	pair_ids(&resolver);

	for (size_t label = 0; label < set->label_count; label++) {
		autofree char *raw = NULL;

		if (resolver.values.texts[label] && resolver.mounted & 1U << label)
			add_text(&resolver, label, xstrdup(ELLIPSIS));
		raw = TAKE_PTR(resolver.values.texts[label]);
		if (raw && resolver.needed[label])
			bar(&resolver, 1U << label, &resolver.values.has_unread);
		if (raw && !(resolver.barred & 1U << label))
			resolver.values.texts[label] = as_value(raw);
	}
	return resolver.values;
}
