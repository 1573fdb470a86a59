/* Fitting UTF-8 into columns of the terminal. What the locale can't show becomes `?`. */
#pragma once

#include <curses.h>

int cell_width(const char *text);

/* A text that is too wide for the cell, or for the screen, is cut and ends in `~`. */
void cell_draw(int line, int x, int width, const char *text, attr_t look);
