/* What the user is looking at, and the moves that change it. It knows nothing of terminals. */
#pragma once

#include "filter/filters.h"
#include "output/ranking.h"

#define MAX_SEARCH 200 /* bytes */

/* What applies when no --group-by is given. Routes, jobs and tests join them as they are seen. */
#define TOP_COLUMNS ((struct grouping){2, .keys = {"container", "process"}})

/* A zeroed one, with the query's columns set, waits for its first profile. */
struct view {
	struct profile *sampled, *profile; /* before and after the filters */
	struct filters filters;		   /* whose lists are borrowed */
	const struct frame_filter *frames;
	bool has_chosen_columns;

	struct ranking_query query;
	struct ranking ranking;
	bool paused;

	char search[MAX_SEARCH + 1]; /* the list has only the rows that match it */
	bool is_typing;

	size_t cursor;
	bool cursor_follows; /* its row, once it has been moved; until then it stays on top */
};

void view_clear(struct view *view);

/* Takes over the profile. */
void view_show(struct view *view, struct profile *profile);

/* Moves the cursor down, or up, as far as there are rows. */
void view_move(struct view *view, long rows);

/* To the callers of the function under the cursor, and one step back: at last, out of a search. */
void view_enter(struct view *view);
void view_leave(struct view *view);

void view_toggle_order(struct view *view);

/* These change what the rows are, so they lead back to the list of all functions. */
void view_search(struct view *view, const char *text);
void view_toggle_own_code(struct view *view);
void view_toggle_idle(struct view *view);
void view_toggle_native(struct view *view);
void view_next_columns(struct view *view);
