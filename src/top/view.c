#include "top/view.h"

#include <string.h>
#include <sys/param.h>

#include "output/display.h"

static const struct format_options column_choices[] = {
	{.group_by = {GROUP_CONTAINER, GROUP_PROCESS}, .group_count = 2},
	{.group_by = {GROUP_CONTAINER, GROUP_PID}, .group_count = 2},
	{.group_by = {GROUP_PROCESS, GROUP_THREAD}, .group_count = 2},
	{.group_by = {GROUP_PROCESS, GROUP_STATE}, .group_count = 2},
	{.group_by = {GROUP_PROCESS, GROUP_TASK}, .group_count = 2},
	{.group_by = {GROUP_UNIT}, .group_count = 1},
	{},
};

static void forget_chain(struct view *view)
{
	array_each(function, &view->question.chain)
		free(*function);
	array_free(&view->question.chain);
	free(TAKE_PTR(view->question.group));
}

void view_clear(struct view *view)
{
	forget_chain(view);
	ranking_clear(&view->ranking);
	profile_free(TAKE_PTR(view->profile));
}

/* Answers the question anew, and puts the cursor on the given row; without one, on top. */
static void refill(struct view *view, const char *function, const char *group)
{
	/* The two texts may be this table's. */
	struct ranking old = TAKE(view->ranking, (struct ranking){});

	if (view->profile)
		ranking_fill(&view->ranking, view->profile, &view->question);
	view->cursor = 0;
	view->cursor_follows = false;
	array_each(row, &view->ranking.rows) {
		if (function && !strcmp(row->function, function) && !strcmp(row->group, group)) {
			view->cursor = row - view->ranking.rows.items;
			view->cursor_follows = true;
		}
	}
	ranking_clear(&old);
}

static const struct ranking_row *current_row(const struct view *view)
{
	return view->ranking.rows.count ? &view->ranking.rows.items[view->cursor] : NULL;
}

void view_show(struct view *view, struct profile *profile)
{
	const struct ranking_row *row = view->cursor_follows ? current_row(view) : NULL;

	profile_free(TAKE(view->profile, profile));
	refill(view, row ? row->function : NULL, row ? row->group : NULL);
}

void view_move(struct view *view, long rows)
{
	long last = (long)view->ranking.rows.count - 1;

	view->cursor = MAX(0, MIN((long)view->cursor + rows, last));
	view->cursor_follows = view->cursor > 0;
}

void view_enter(struct view *view)
{
	const struct ranking_row *row = current_row(view);

	if (!row || strcmp(row->function, NO_CALLER) == 0)
		return;
	if (!view->question.chain.count)
		view->question.group = xstrdup(row->group);
	array_push(&view->question.chain, xstrdup(row->function));
	refill(view, NULL, NULL);
}

void view_leave(struct view *view)
{
	struct ranking_query *question = &view->question;
	autofree char *function = NULL;

	if (!question->chain.count)
		return;
	function = question->chain.items[--question->chain.count];
	refill(view, function, question->group);
	if (!question->chain.count)
		forget_chain(view);
}

void view_toggle_order(struct view *view)
{
	view->question.by_total = !view->question.by_total;
	refill(view, NULL, NULL);
}

void view_toggle_native(struct view *view)
{
	view->question.python_first = !view->question.python_first;
	forget_chain(view);
	refill(view, NULL, NULL);
}

static bool are_same(const struct format_options *a, const struct format_options *b)
{
	return a->group_count == b->group_count &&
	       memcmp(a->group_by, b->group_by, a->group_count * sizeof(*a->group_by)) == 0;
}

/* Only profiles of wall time have states, say. */
static bool has_last_column(const struct profile *profile, const struct format_options *columns)
{
	if (!profile || !columns->group_count)
		return true;
	for (labels_id id = 0; id < profile_labels_count(profile); id++) {
		autofree char *cell =
			group_text(profile, id, columns->group_by[columns->group_count - 1]);

		if (cell)
			return true;
	}
	return false;
}

void view_next_columns(struct view *view)
{
	size_t next = 0;

	for (size_t i = 0; i < ARRAY_SIZE(column_choices); i++)
		if (are_same(&column_choices[i], &view->question.columns))
			next = (i + 1) % ARRAY_SIZE(column_choices);
	while (!has_last_column(view->profile, &column_choices[next]))
		next++;
	view->question.columns = column_choices[next];
	forget_chain(view);
	refill(view, NULL, NULL);
}
