/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Tries the rules: first the context's, and then those of each noted frame from the innermost on.
 */
#include "runtimes/cpython/labels/parts.h"

#define MAX_TURNS 1024

static const struct label_rule *rule_at_hand(const struct label_reader *reader)
{
	return &tables_of(reader)->rules.rules[wrapped(reader->space->rule, MAX_RULES)];
}

static __u64 label_bit(const struct label_rule *rule)
{
	return 1ULL << rule->label % MAX_RULE_LABELS;
}

static void enter_site(const struct label_reader *reader, __u64 number)
{
	const struct rule_site *site =
		&tables_of(reader)->rules.sites[at_most(number, MAX_RULE_SITES - 1)];
	struct label_space *space = reader->space;

	space->rule = site->first_rule;
	space->rules_end = site->first_rule + site->rule_count;
	space->found_here = 0;
}

static long enter_next_frame(const struct label_reader *reader)
{
	struct label_space *space = reader->space;
	const struct noted_frame *frame = noted_at(&space->noted, space->next_frame);

	if (!space->frames_left)
		return LOOP_BREAK;
	space->next_frame++;
	space->frames_left--;
	space->frames_met++;
	space->frame = frame->address;
	enter_site(reader, frame->site);
	return LOOP_CONTINUE;
}

static bool applies(const struct label_space *space, const struct label_rule *rule)
{
	if (rule->role == ROLE_NEEDS || rule->role == ROLE_PROVIDES)
		return true;
	if (rule->role == ROLE_MOUNTED || rule->role == ROLE_PREFIX)
		return (rule->role == ROLE_MOUNTED ? space->found : space->mounted) &
		       label_bit(rule);
	if (rule->role == ROLE_HAND_OVER)
		return !space->has_value_from_frame;
	if (rule->role == ROLE_OTHERWISE && space->last_finding != FOUND_NOTHING)
		return false;
	return !((rule->role == ROLE_MOUNT ? space->found_here : space->found) & label_bit(rule));
}

static void enter_step(const struct label_reader *reader, __u64 step)
{
	struct label_space *space = reader->space;

	space->step = step;
	space->phase = space->relay = 0;
	space->search.name = step_at_hand(reader)->name;
}

static long end_rule(const struct label_reader *reader, enum finding_kind kind)
{
	struct label_space *space = reader->space;

	add_finding(reader, kind);
	if (rule_at_hand(reader)->role == ROLE_MOUNTED && kind < FOUND_NOTHING)
		space->mounted |= label_bit(rule_at_hand(reader));
	if (role_is_condition(rule_at_hand(reader)->role)) {
		space->has_value_from_frame &= kind >= FOUND_NOTHING;
	} else if (kind < FOUND_NOTHING) {
		space->found |= label_bit(rule_at_hand(reader));
		space->found_here |= label_bit(rule_at_hand(reader));
		space->has_value_from_frame |= space->frames_met != 0;
	}
	space->last_finding = kind;
	space->is_on_path = false;
	space->rule++;
	return LOOP_CONTINUE;
}

static long enter_next_rule(const struct label_reader *reader)
{
	struct label_space *space = reader->space;
	const struct label_rule *rule = rule_at_hand(reader);

	if (reader->findings->size >= FINDINGS_FULL)
		return LOOP_BREAK;
	if (space->rule >= space->rules_end)
		return enter_next_frame(reader);
	if (!applies(space, rule)) {
		space->last_finding = FOUND_UNREAD;
		space->rule++;
		return LOOP_CONTINUE;
	}
	space->is_on_path = true;
	space->type = 0;
	space->near.size *= !space->has_failed;
	space->kind = VALUE_OTHER;
	/* A frame that is missing from the list could be the innermost, or a mount's. */
	space->has_failed = space->frames_met && space->noted.has_gap;
	enter_step(reader, rule->first_step);
	return LOOP_CONTINUE;
}

/* A function's attributes stand for its closure here, and a coroutine's for its variables. */
static int take_step(const struct label_reader *reader, enum step_kind kind)
{
	struct label_space *space = reader->space;
	bool is_of_coroutine = kind == STEP_ATTRIBUTE && space->kind == (__u64)CPYTHON_COROUTINE &&
			       present(reader->python->layout.generator_frame);

	if (kind == STEP_VARIABLE || is_of_coroutine)
		return take_variable(reader, is_of_coroutine
						     ? coroutine_frame(reader, space->object)
						     : space->frame);
	if (kind == STEP_ATTRIBUTE && space->kind == (__u64)CPYTHON_FUNCTION && !space->phase)
		return enter_closure(reader) ? TURN_NEXT : FOUND_MOVED;

	switch (kind) {
	case STEP_CONTEXT:
		return take_context_variable(reader);
	case STEP_ATTRIBUTE:
		return take_attribute(reader);
	case STEP_KEY:
		return take_key(reader);
	case STEP_INDEX:
		return take_index(reader);
	case STEP_SPAN:
		return take_span(reader);
	case STEP_AWAITED:
		return take_awaited(reader);
	case STEP_OBJECT:
		return take_address(reader);
	case STEP_PREFIX:
		return take_prefix(reader);
	default:
		return take_value(reader);
	}
}

static int take_turn(const struct label_reader *reader)
{
	struct label_space *space = reader->space;
	enum step_kind kind = step_at_hand(reader)->kind;

	if (kind == STEP_NONE)
		return FOUND_NOTHING;
	if (kind != STEP_VARIABLE && kind != STEP_CONTEXT) {
		if (!space->object)
			return FOUND_NOTHING;
		look_at_object(reader);
		if (space->kind == VALUE_NONE)
			return FOUND_NOTHING;
		if (space->kind == (__u64)CPYTHON_CELL)
			return again_with(
				reader,
				fetch_word(reader,
					   space->object + reader->python->objects.object_size),
				space->phase);
	}
	return take_step(reader, kind);
}

static long conclude_turn(const struct label_reader *reader)
{
	struct label_space *space = reader->space;

	if (space->has_failed)
		return end_rule(reader, FOUND_UNREAD);
	if (space->outcome == FOUND_MOVED && step_at_hand(reader)->is_optional)
		return end_rule(reader, FOUND_NOTHING);
	if (space->outcome <= FOUND_UNREAD)
		return end_rule(reader, space->outcome);
	if (space->outcome == TURN_NEXT)
		enter_step(reader, space->step + 1);
	if (space->outcome == TURN_HANDED_OVER) {
		space->rules_end = 0;
		return end_rule(reader, FOUND_NOTHING);
	}
	return LOOP_CONTINUE;
}

STEP_APART(turn_step, label_reader, reader, index)
{
	struct label_space *space = reader->space;

	if (!space->is_on_path)
		return enter_next_rule(reader);
	space->has_failed |= index >= MAX_TURNS || out_of_budget(reader->target);
	if (!space->has_failed)
		space->outcome = take_turn(reader);
	return conclude_turn(reader);
}

void read_labels(const struct label_reader *reader)
{
	struct label_space *space = reader->space;

	space->next_frame = space->frames_met = space->near.size = 0;
	space->found = space->mounted = 0;
	space->frames_left = space->noted.count;
	space->is_on_path = space->has_value_from_frame = false;
	enter_site(reader, NO_SITE);
	if (space->frames_left || space->rule < space->rules_end)
		repeat_step(MAX_TURNS + 3 * MAX_RULES * MAX_NOTED_FRAMES, turn_step, reader);
}
