#include "output/ranking.h"

#include <string.h>

#include "output/display.h"
#include "output/own_code.h"

/* A function is all the frames that read the same without their line. */
struct function {
	enum frame_kind kind;
	frame_id frame;	    /* 1 + the first that is of it */
	size_t row;	    /* 1 + the index of its newest row */
	size_t last_member; /* from 1, so that recursion adds to `total` only once */
};

/* Frames of different kinds can read the same, as `[unknown]` does. */
struct call {
	uint32_t function;
	enum frame_kind kind;
};

/* A sample's place in a group. */
struct member {
	uint32_t group, sample;
};

struct tally {
	struct ranking *ranking;
	const struct profile *profile;
	const struct ranking_query *query;

	ARRAY(struct function) functions; /* numbered like those of the ranking */
	ARRAY(struct call) call_of_frame;
	ARRAY(uint32_t) chain;
	ARRAY(struct member) members;

	/* The member at hand. */
	size_t member, first_row_of_group;
	ARRAY(uint32_t) calls; /* its functions, from the leaf */
	bool ends_in_native;
};

static void tally_clear(struct tally *tally)
{
	array_free(&tally->functions);
	array_free(&tally->call_of_frame);
	array_free(&tally->chain);
	array_free(&tally->members);
	array_free(&tally->calls);
}

static uint32_t add_function(struct tally *tally, const char *name, enum frame_kind kind)
{
	uint32_t id = interner_add(&tally->ranking->functions, name, strlen(name));

	if (id == tally->functions.count)
		array_push(&tally->functions, (struct function){.kind = kind});
	return id;
}

/* More or less of its path is shown as files of the same name come and go. */
static uint32_t find_function(struct tally *tally, const char *name)
{
	uint32_t function;

	if (interner_find(&tally->ranking->functions, name, strlen(name), &function))
		return function;
	for (frame_id id = 0; id < profile_frame_count(tally->profile); id++)
		if (display_frame_can_read(tally->profile, id, name))
			return tally->call_of_frame.items[id].function;
	return add_function(tally, name, FRAME_MARKER);
}

static void list_functions(struct tally *tally)
{
	autofree const char **files = file_names_of(tally->profile);

	for (frame_id id = 0; id < profile_frame_count(tally->profile); id++) {
		autofree char *name =
			display_frame(tally->profile, files, id, tally->query->by_line);
		enum frame_kind kind = profile_frame_kind(tally->profile, id);
		uint32_t function = add_function(tally, name, kind);
		frame_id *first = &tally->functions.items[function].frame;

		*first = *first ?: 1 + id;
		array_push(&tally->call_of_frame, (struct call){function, kind});
	}
	array_each(name, &tally->query->chain)
		array_push(&tally->chain, find_function(tally, *name));
}

static uint32_t add_group(struct tally *tally, labels_id labels)
{
	const struct grouping *columns = &tally->query->columns;
	autofree char *text = xstrdup("");

	for (size_t i = 0; i < columns->count; i++) {
		autofree char *cell = group_text(tally->profile, labels, columns->keys[i]);

		free(TAKE(text, xasprintf("%s%s" COLUMN_SEPARATOR, text, cell ?: "")));
	}
	return interner_add(&tally->ranking->groups, text, strlen(text));
}

static int compare_members(const void *left, const void *right)
{
	return COMPARE(((const struct member *)left)->group, ((const struct member *)right)->group);
}

/* Taking one group after another lets a function find its row without a hash table. */
static void list_members(struct tally *tally)
{
	const struct profile *profile = tally->profile;
	autofree uint32_t *groups = xcalloc(profile_labels_count(profile), sizeof(*groups));

	for (labels_id id = 0; id < profile_labels_count(profile); id++)
		groups[id] = add_group(tally, id);
	for (uint32_t i = 0; i < profile_sample_count(profile); i++) {
		uint32_t group = groups[profile_sample(profile, i)->labels];
		const char *text = interner_get(&tally->ranking->groups, group, NULL);

		if (!tally->chain.count || strcmp(text, tally->query->group) == 0)
			array_push(&tally->members, (struct member){group, i});
	}
	if (interner_count(&tally->ranking->groups) > 1)
		array_sort(&tally->members, compare_members);
}

static void list_calls(struct tally *tally, struct stack stack, bool python_only)
{
	tally->calls.count = 0;
	tally->ends_in_native = false;
	for (size_t i = stack.depth; i > 0; i--) {
		struct call call = tally->call_of_frame.items[stack.frames[i - 1]];

		if (!python_only || call.kind == FRAME_PYTHON)
			array_push(&tally->calls, call.function);
		else if (!tally->calls.count)
			tally->ends_in_native |=
				call.kind == FRAME_NATIVE || call.kind == FRAME_KERNEL;
	}
}

/* The frames with which the kernel sets a thread aside are nothing that its code has called. */
static bool awaits_its_turn(const struct profile *profile, const struct sample *sample)
{
	const char *state = profile_label_text(profile, sample->labels, LABEL_STATE);

	return strcmp(state, "runnable") == 0 || strcmp(state, "gil-wait") == 0;
}

static void charge(struct tally *tally, uint32_t id, const struct sample *sample, bool is_self)
{
	struct function *function = &tally->functions.items[id];
	struct ranking *ranking = tally->ranking;
	struct ranking_row *row;

	if (function->row <= tally->first_row_of_group) {
		uint32_t group = tally->members.items[tally->member].group;
		struct ranking_row fresh = {
			.function = interner_get(&ranking->functions, id, NULL),
			.group = interner_get(&ranking->groups, group, NULL),
			.id = id,
			.kind = function->kind,
			.has_frame = function->frame,
			.frame = function->frame - 1,
		};

		array_push(&ranking->rows, fresh);
		function->row = ranking->rows.count;
	}
	row = &ranking->rows.items[function->row - 1];
	if (tally->query->on_charge)
		tally->query->on_charge(tally->query->context,
					tally->members.items[tally->member].sample, id, is_self);
	if (is_self) {
		row->self += sample->weight;
		row->base_self += sample->base;
		if (tally->ends_in_native && !awaits_its_turn(tally->profile, sample))
			row->native += sample->weight;
	}
	if (TAKE(function->last_member, tally->member + 1) != tally->member + 1) {
		row->total += sample->weight;
		row->base_total += sample->base;
	}
}

/* Charges whatever calls the chain. Every function calls the empty chain. */
static void add_sample(struct tally *tally, const struct sample *sample)
{
	struct stack stack = profile_stack(tally->profile, sample->stack);
	size_t length = tally->chain.count;

	list_calls(tally, stack, tally->query->python_first);
	if (!tally->calls.count)
		list_calls(tally, stack, false);
	if (!tally->calls.count)
		array_push(&tally->calls, add_function(tally, MARKER_UNKNOWN, FRAME_MARKER));
	if (length)
		array_push(&tally->calls, add_function(tally, NO_CALLER, FRAME_MARKER));

	for (size_t i = 0; i + length < tally->calls.count; i++) {
		const uint32_t *calls = tally->calls.items + i;

		if (!length || memcmp(calls, tally->chain.items, length * sizeof(*calls)) == 0)
			charge(tally, calls[length], sample, i == 0);
	}
}

static int compare_by_self(const void *left, const void *right)
{
	const struct ranking_row *a = left, *b = right;

	return COMPARE(own_code_rank(b->function, b->self), own_code_rank(a->function, a->self)) ?: COMPARE(b->total, a->total) ?:
		strcmp(a->function, b->function) ?: strcmp(a->group, b->group);
}

static int compare_by_total(const void *left, const void *right)
{
	const struct ranking_row *a = left, *b = right;

	return COMPARE(own_code_rank(b->function, b->total), own_code_rank(a->function, a->total))
		       ?: compare_by_self(a, b);
}

void ranking_fill(struct ranking *ranking, const struct profile *profile,
		  const struct ranking_query *query)
{
	cleanup(tally_clear) struct tally tally = {
		.ranking = ranking, .profile = profile, .query = query};

	ranking_clear(ranking);
	list_functions(&tally);
	list_members(&tally);
	for (; tally.member < tally.members.count; tally.member++) {
		const struct member *member = &tally.members.items[tally.member];

		if (tally.member && member->group != member[-1].group)
			tally.first_row_of_group = ranking->rows.count;
		add_sample(&tally, profile_sample(profile, member->sample));
	}
	array_sort(&ranking->rows, query->by_total ? compare_by_total : compare_by_self);
}

void ranking_clear(struct ranking *ranking)
{
	array_free(&ranking->rows);
	interner_clear(&ranking->functions);
	interner_clear(&ranking->groups);
}
