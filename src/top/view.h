/* What the user is looking at, and the moves that change it. It knows nothing of terminals. */
#pragma once

#include "output/ranking.h"

/* What applies when no --group-by is given. */
#define TOP_COLUMNS ((struct grouping){2, .keys = {"container", "process"}})

/* A zeroed one, with the query's columns set, waits for its first profile. */
struct view {
	struct profile *profile;
	struct ranking_query query;
	struct ranking ranking;
	bool paused;

	size_t cursor;
	bool cursor_follows; /* its row, once it has been moved; until then it stays on top */
};

void view_clear(struct view *view);

/* Takes over the profile. */
void view_show(struct view *view, struct profile *profile);

/* Moves the cursor down, or up, as far as there are rows. */
void view_move(struct view *view, long rows);

/* To the callers of the function under the cursor, and one step back from there. */
void view_enter(struct view *view);
void view_leave(struct view *view);

void view_toggle_order(struct view *view);

/* These two change what a row is, so they lead back to the list of all functions. */
void view_toggle_native(struct view *view);
void view_next_columns(struct view *view);
