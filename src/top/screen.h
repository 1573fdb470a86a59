/* Drawing a view with curses. */
#pragma once

#include "top/view.h"

struct screen;

/* Takes over the terminal. -ENOTSUP if $TERM names none that can move its cursor. */
int screen_open(struct screen **ret);

/* Leaves the terminal as it was found. */
void screen_close(struct screen *screen);
DEFINE_CLEANUP(struct screen *, screen_close);

/* Asks the terminal for its size again. */
void screen_resize(struct screen *screen);

/* How many rows of a table fit. */
long screen_page(const struct screen *screen);

/* The message, unless it is NULL, takes the place of the list of keys. */
void screen_draw(struct screen *screen, const struct view *view, const char *message);
