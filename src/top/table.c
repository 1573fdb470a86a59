#include "top/table.h"

#include <string.h>

#include "output/display.h"

/* A function is all the frames that read the same without their line. */
struct function {
	enum frame_kind kind;
	size_t row;	    /* 1 + the index of its newest row */
	size_t last_member; /* from 1, so that recursion adds to `total` only once */
};

/* A sample's place in a group. */
struct member {
	uint32_t group, sample;
};

struct tally {
	struct table *table;
	const struct profile *profile;
	const struct question *question;

	ARRAY(struct function) functions; /* numbered like those of the table */
	ARRAY(uint32_t) function_of_frame, chain;
	ARRAY(struct member) members;

	/* The member at hand. */
	size_t member, first_row_of_group;
	ARRAY(uint32_t) calls; /* its functions, from the leaf */
};

static void tally_clear(struct tally *tally)
{
	array_free(&tally->functions);
	array_free(&tally->function_of_frame);
	array_free(&tally->chain);
	array_free(&tally->members);
	array_free(&tally->calls);
}

static uint32_t add_function(struct tally *tally, const char *name, enum frame_kind kind)
{
	uint32_t id = interner_add(&tally->table->functions, name, strlen(name));

	if (id == tally->functions.count)
		array_push(&tally->functions, (struct function){.kind = kind});
	return id;
}

static void list_functions(struct tally *tally)
{
	for (frame_id id = 0; id < profile_frame_count(tally->profile); id++) {
		autofree char *name = display_frame(tally->profile, id, false);

		array_push(&tally->function_of_frame,
			   add_function(tally, name, profile_frame_kind(tally->profile, id)));
	}
	array_each(name, &tally->question->chain)
		array_push(&tally->chain, add_function(tally, *name, FRAME_MARKER));
}

static uint32_t add_group(struct tally *tally, labels_id labels)
{
	const struct format_options *columns = &tally->question->columns;
	autofree char *text = xstrdup("");

	for (size_t i = 0; i < columns->group_count; i++) {
		autofree char *cell = group_text(tally->profile, labels, columns->group_by[i]);
		autofree char *before = text;

		text = xasprintf("%s%s" COLUMN_SEPARATOR, before, cell ?: "");
	}
	return interner_add(&tally->table->groups, text, strlen(text));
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
		const char *text = interner_get(&tally->table->groups, group, NULL);

		if (!tally->chain.count || strcmp(text, tally->question->group) == 0)
			array_push(&tally->members, (struct member){group, i});
	}
	array_sort(&tally->members, compare_members);
}

static void list_calls(struct tally *tally, struct stack stack, bool python_only)
{
	tally->calls.count = 0;
	for (size_t i = stack.depth; i > 0; i--) {
		uint32_t function = tally->function_of_frame.items[stack.frames[i - 1]];

		if (!python_only || tally->functions.items[function].kind == FRAME_PYTHON)
			array_push(&tally->calls, function);
	}
}

static void charge(struct tally *tally, uint32_t id, uint64_t value, bool is_self)
{
	struct function *function = &tally->functions.items[id];
	struct table *table = tally->table;
	struct table_row *row;

	if (function->row <= tally->first_row_of_group) {
		uint32_t group = tally->members.items[tally->member].group;
		struct table_row fresh = {
			.function = interner_get(&table->functions, id, NULL),
			.group = interner_get(&table->groups, group, NULL),
			.kind = function->kind,
		};

		array_push(&table->rows, fresh);
		function->row = table->rows.count;
	}
	row = &table->rows.items[function->row - 1];
	row->self += is_self ? value : 0;
	row->total += function->last_member == tally->member + 1 ? 0 : value;
	function->last_member = tally->member + 1;
}

/* Charges whatever calls the chain. Every function calls the empty chain. */
static void add_sample(struct tally *tally, const struct sample *sample)
{
	struct stack stack = profile_stack(tally->profile, sample->stack);
	size_t length = tally->chain.count;

	list_calls(tally, stack, tally->question->python_first);
	if (!tally->calls.count)
		list_calls(tally, stack, false);
	if (!tally->calls.count)
		array_push(&tally->calls, add_function(tally, MARKER_UNKNOWN, FRAME_MARKER));
	if (length)
		array_push(&tally->calls, add_function(tally, NO_CALLER, FRAME_MARKER));

	for (size_t i = 0; i + length < tally->calls.count; i++) {
		const uint32_t *calls = tally->calls.items + i;

		if (!length || memcmp(calls, tally->chain.items, length * sizeof(*calls)) == 0)
			charge(tally, calls[length], sample->weight, i == 0);
	}
}

static int compare_by_self(const void *left, const void *right)
{
	const struct table_row *a = left, *b = right;

	return COMPARE(b->self, a->self) ?: COMPARE(b->total, a->total) ?:
		strcmp(a->function, b->function) ?: strcmp(a->group, b->group);
}

static int compare_by_total(const void *left, const void *right)
{
	const struct table_row *a = left, *b = right;

	return COMPARE(b->total, a->total) ?: compare_by_self(a, b);
}

void table_fill(struct table *table, const struct profile *profile, const struct question *question)
{
	cleanup(tally_clear) struct tally tally = {
		.table = table, .profile = profile, .question = question};

	table_clear(table);
	list_functions(&tally);
	list_members(&tally);
	for (; tally.member < tally.members.count; tally.member++) {
		const struct member *member = &tally.members.items[tally.member];

		if (tally.member && member->group != member[-1].group)
			tally.first_row_of_group = table->rows.count;
		add_sample(&tally, profile_sample(profile, member->sample));
	}
	array_sort(&table->rows, question->by_total ? compare_by_total : compare_by_self);
}

void table_clear(struct table *table)
{
	array_free(&table->rows);
	interner_clear(&table->functions);
	interner_clear(&table->groups);
}
