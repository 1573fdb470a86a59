#include "top/view.h"

#include <string.h>
#include <sys/param.h>

#include "output/pattern.h"
#include "profile/rewrite.h"

static const char *const request_keys[] = {REQUEST_KEYS};

static const struct grouping column_choices[] = {
	{2, .keys = {"container", "process"}},
	{2, .keys = {"container", "pid"}},
	{2, .keys = {"process", "thread"}},
	{2, .keys = {"process", "state"}},
	{2, .keys = {"process", "task"}},
	{1, .keys = {"route"}},
	{1, .keys = {"job"}},
	{1, .keys = {"test"}},
	{1, .keys = {"unit"}},
	{},
};

static void forget_chain(struct view *view)
{
	array_free_deep(&view->query.chain);
	free(TAKE_PTR(view->query.group));
}

void view_clear(struct view *view)
{
	forget_chain(view);
	ranking_clear(&view->ranking);
	profile_free(TAKE_PTR(view->sampled));
	profile_free(TAKE_PTR(view->profile));
}

static void keep_found_rows(struct ranking *ranking, const char *search)
{
	cleanup(pattern_clear) struct pattern pattern;
	size_t kept = 0;

	pattern_init(&pattern, search);
	array_each(row, &ranking->rows)
		if (strcasestr(row->function, search) || strcasestr(row->group, search) ||
		    pattern_is_in(&pattern, row->function))
			ranking->rows.items[kept++] = *row;
	ranking->rows.count = kept;
}

/* Answers the query anew, and puts the cursor on the given row; without one, on top. */
static void refill(struct view *view, const char *function, const char *group)
{
	/* The two texts may be this ranking's. */
	struct ranking old = TAKE(view->ranking, (struct ranking){});

	if (view->profile)
		ranking_fill(&view->ranking, view->profile, &view->query);
	if (*view->search && !view->query.chain.count)
		keep_found_rows(&view->ranking, view->search);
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

static void filter_anew(struct view *view)
{
	if (!view->sampled)
		return;
	profile_free(TAKE(view->profile, profile_copy(view->sampled)));
	filters_apply(&view->filters, view->frames, &view->profile);
}

static bool has_column(const struct grouping *columns, const char *key)
{
	for (size_t i = 0; i < columns->count; i++)
		if (strcmp(columns->keys[i], key) == 0)
			return true;
	return false;
}

/* They stay, so that the table holds still while requests come and go. */
static void add_request_columns(struct view *view)
{
	struct grouping *columns = &view->query.columns;

	if (!view->profile || view->has_chosen_columns || view->query.chain.count)
		return;
	for (size_t i = 0; i < ARRAY_SIZE(request_keys); i++)
		if (!has_column(columns, request_keys[i]) &&
		    group_key_occurs(view->profile, request_keys[i]))
			snprintf(columns->keys[columns->count++], sizeof(*columns->keys), "%s",
				 request_keys[i]);
}

void view_show(struct view *view, struct profile *profile)
{
	const struct ranking_row *row = view->cursor_follows ? current_row(view) : NULL;

	profile_free(TAKE(view->sampled, profile));
	filter_anew(view);
	add_request_columns(view);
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
	if (!view->query.chain.count)
		view->query.group = xstrdup(row->group);
	array_push(&view->query.chain, xstrdup(row->function));
	refill(view, NULL, NULL);
}

void view_leave(struct view *view)
{
	struct ranking_query *query = &view->query;
	autofree char *function = NULL;

	if (!query->chain.count) {
		if (*view->search)
			view_search(view, "");
		return;
	}
	function = query->chain.items[--query->chain.count];
	refill(view, function, query->group);
	if (!query->chain.count)
		forget_chain(view);
}

void view_toggle_order(struct view *view)
{
	view->query.by_total = !view->query.by_total;
	refill(view, NULL, NULL);
}

static void start_over(struct view *view)
{
	forget_chain(view);
	refill(view, NULL, NULL);
}

void view_search(struct view *view, const char *text)
{
	snprintf(view->search, sizeof(view->search), "%s", text);
	start_over(view);
}

void view_toggle_own_code(struct view *view)
{
	view->filters.app_only = !view->filters.app_only;
	filter_anew(view);
	start_over(view);
}

void view_toggle_idle(struct view *view)
{
	view->filters.no_idle = !view->filters.no_idle;
	filter_anew(view);
	start_over(view);
}

void view_toggle_native(struct view *view)
{
	view->query.python_first = !view->query.python_first;
	start_over(view);
}

/* Only profiles of wall time have states, say. */
static bool has_last_column(const struct profile *profile, const struct grouping *columns)
{
	if (!profile || !columns->count)
		return true;
	for (size_t i = 0; i < ARRAY_SIZE(request_keys); i++)
		if (has_column(columns, request_keys[i]))
			return group_key_occurs(profile, request_keys[i]);
	for (labels_id id = 0; id < profile_labels_count(profile); id++) {
		autofree char *cell = group_text(profile, id, columns->keys[columns->count - 1]);

		if (cell)
			return true;
	}
	return false;
}

void view_next_columns(struct view *view)
{
	size_t next = !view->has_chosen_columns;

	for (size_t i = 0; i < ARRAY_SIZE(column_choices); i++)
		if (memcmp(column_choices[i].keys, view->query.columns.keys,
			   sizeof(column_choices->keys)) == 0)
			next = (i + 1) % ARRAY_SIZE(column_choices);
	while (!has_last_column(view->profile, &column_choices[next]))
		next++;
	view->query.columns = column_choices[next];
	view->has_chosen_columns = next;
	add_request_columns(view);
	start_over(view);
}
