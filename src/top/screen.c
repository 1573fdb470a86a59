#include "top/screen.h"

#include <curses.h>
#include <errno.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/text.h"
#include "base/units.h"
#include "output/display.h"
#include "top/cell.h"

enum {
	TITLE_LINE,
	SUBJECT_LINE,
	HEADING_LINE,
	FIRST_ROW_LINE
};

#define GAP 2
#define SHARE_WIDTH 6
#define ESCAPE_DELAY_MS 50
#define KEYS \
	"q quit  / search  Enter callers  Esc back  t total  n native  a app  i idle  g group  p pause  s save"

struct screen {
	SCREEN *terminal;
	bool coloured;
	size_t first_row; /* of those that are in sight */
};

/* Widths in columns of the terminal. An amount of 0 is left out. */
struct widths {
	int amount, function, groups[MAX_GROUP_KEYS];
};

static bool start_colours(void)
{
	const char *no_colour = getenv("NO_COLOR");

	if ((no_colour && *no_colour) || !has_colors() || start_color() == ERR ||
	    use_default_colors() == ERR)
		return false;
	init_pair(FRAME_NATIVE, COLOR_CYAN, -1);
	init_pair(FRAME_INTERPRETER, COLOR_CYAN, -1);
	init_pair(FRAME_KERNEL, COLOR_MAGENTA, -1);
	init_pair(FRAME_MARKER, COLOR_YELLOW, -1);
	return true;
}

int screen_open(struct screen **ret)
{
	cleanup(screen_closep) struct screen *screen = xnew(struct screen);

	screen->terminal = newterm(NULL, stdout, stdin);
	if (!screen->terminal || !tigetstr("cup"))
		return -ENOTSUP;
	cbreak();
	noecho();
	keypad(stdscr, true);
	nodelay(stdscr, true);
	set_escdelay(ESCAPE_DELAY_MS);
	curs_set(0);
	screen->coloured = start_colours();
	*ret = TAKE_PTR(screen);
	return 0;
}

void screen_close(struct screen *screen)
{
	if (screen && screen->terminal) {
		endwin();
		delscreen(screen->terminal);
	}
	free(screen);
}

void screen_resize(struct screen *screen __attribute__((unused)))
{
	struct winsize size;

	if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_row && size.ws_col)
		resizeterm(size.ws_row, size.ws_col);
	clearok(curscr, true);
}

long screen_page(const struct screen *screen __attribute__((unused)))
{
	return MAX(1, LINES - FIRST_ROW_LINE - 1);
}

static void draw_title(const struct view *view)
{
	const struct profile_info *info = profile_info(view->profile);
	autofree char *measure = display_measure(view->profile);
	autofree char *total = display_weight(view->profile, profile_total_weight(view->profile));
	autofree char *samples = text_counted(profile_total_count(view->profile), "sample{s}");
	autofree char *losses = loss_describe_all(info, "; ");
	autofree char *span = xasprintf("in the last %.*f s", info->duration_ns < NS_PER_S,
					ns_to_seconds(info->duration_ns));
	autofree char *title =
		xasprintf("%s%s on %s: %s %s, %s%s%s", view->paused ? "PAUSED  " : "", measure,
			  info->host, total, measure_is_level(&info->measure) ? "resident" : span,
			  samples, *losses ? "; " : "", losses);

	cell_draw(TITLE_LINE, 0, COLS, title, A_BOLD);
}

static void draw_subject(const struct view *view)
{
	const struct ranking_query *query = &view->query;
	size_t length = query->chain.count;
	uint64_t whole = profile_info(view->profile)->whole;
	const char *charge = query->python_first ? ", native code in its caller"
			     : length		 ? ""
						 : ", native code at the leaf";
	autofree char *search = text_printable(view->search, strlen(view->search));
	autofree char *found = *search && !length ? xasprintf(" that match '%s',", search) : NULL;
	autofree char *share =
		whole ? xasprintf(", %.1f%% of all samples",
				  display_share(profile_total_weight(view->profile), whole))
		      : NULL;
	autofree char *text = xasprintf(
		"%s%s by %s %s%s%s%s%s",
		length		 ? "Callers"
		: query->by_line ? "Lines"
				 : "Functions",
		found ?: "", query->by_total ? "total" : "self",
		measure_is_level(&profile_info(view->profile)->measure) ? "memory" : "time", charge,
		view->filters.app_only ? ", own code" : "",
		view->filters.no_idle ? ", not idle" : "", share ?: "");

	/* The newest step comes first, since a long chain is cut at its end. */
	for (size_t i = length; i > 0; i--)
		free(TAKE(text, xasprintf("%s%s%s", text, i == length ? ": " : " > ",
					  query->chain.items[i - 1])));
	cell_draw(SUBJECT_LINE, 0, COLS, text, A_NORMAL);
}

static void widen_groups(struct widths *widths, const char *group)
{
	autofree char *copy = xstrdup(group);
	char *rest = copy;

	for (int *width = widths->groups; *rest; width++) {
		int needed = cell_width(strsep(&rest, COLUMN_SEPARATOR));

		*width = MAX(*width, MIN(needed, COLS));
	}
}

/* Takes from the widest, until they fit together. */
static void narrow_groups(struct widths *widths, int room)
{
	for (;;) {
		int *widest = widths->groups, sum = 0;

		for (int *width = widths->groups; width < widths->groups + MAX_GROUP_KEYS;
		     width++) {
			widest = *width > *widest ? width : widest;
			sum += *width;
		}
		if (sum <= room)
			return;
		--*widest;
	}
}

/* The functions get what the others leave, and in a narrow terminal the amounts give way. */
static struct widths measure(const struct view *view, const char *heading)
{
	autofree char *total = display_weight(view->profile, profile_total_weight(view->profile));
	int columns = (int)view->query.columns.count;
	struct widths widths = {.amount = COLS >= 100 ? 1 + (int)strlen(total) : 0};

	widen_groups(&widths, heading);
	for (uint32_t i = 0; i < interner_count(&view->ranking.groups); i++)
		widen_groups(&widths, interner_get(&view->ranking.groups, i, NULL));
	narrow_groups(&widths, COLS * 2 / 5);
	widths.function = COLS - 2 * (SHARE_WIDTH + widths.amount + GAP);
	for (int i = 0; i < columns; i++)
		widths.function -= widths.groups[i] + GAP;
	return widths;
}

static void draw_line(int line, const struct widths *widths, const char *numbers,
		      const struct ranking_row *row, attr_t look, attr_t function_look)
{
	autofree char *group = xstrdup(row->group);
	int x = (int)strlen(numbers);
	char *rest = group;

	mvhline(line, 0, ' ' | look, COLS);
	cell_draw(line, 0, x, numbers, look);
	for (const int *width = widths->groups; *rest; x += *width++ + GAP)
		cell_draw(line, x, *width, strsep(&rest, COLUMN_SEPARATOR), look);
	cell_draw(line, x, widths->function, row->function, function_look);
}

static char *amount_text(const struct profile *profile, uint64_t weight, int width)
{
	autofree char *amount = width ? display_weight(profile, weight) : NULL;

	return xasprintf("%*.1f%%%*s%*s", SHARE_WIDTH - 1,
			 display_share(weight, profile_total_weight(profile)), width, amount ?: "",
			 GAP, "");
}

static void draw_row(const struct screen *screen, const struct view *view,
		     const struct widths *widths, size_t index)
{
	const struct ranking_row *row = &view->ranking.rows.items[index];
	autofree char *self = amount_text(view->profile, row->self, widths->amount);
	autofree char *total = amount_text(view->profile, row->total, widths->amount);
	autofree char *numbers = xasprintf("%s%s", self, total);
	attr_t look = index == view->cursor ? A_REVERSE : A_NORMAL;

	draw_line(FIRST_ROW_LINE + (int)(index - screen->first_row), widths, numbers, row, look,
		  look || !screen->coloured ? look : COLOR_PAIR(row->kind));
}

static const char *why_empty(const struct view *view)
{
	if (profile_sample_count(view->profile))
		return view->query.chain.count ? "No samples." : "No row matches the search.";
	return profile_sample_count(view->sampled) ? "No sample passes the filters."
						   : "No samples.";
}

static void draw_table(struct screen *screen, const struct view *view)
{
	autofree char *heading = group_table_heading(&view->query.columns);
	struct widths widths = measure(view, heading);
	autofree char *numbers = xasprintf("%*s%*s%*s%*s", SHARE_WIDTH, "Self", widths.amount + GAP,
					   "", SHARE_WIDTH, "Total", widths.amount + GAP, "");
	const char *subject = view->query.by_line ? "Line" : "Function";
	struct ranking_row names = {.function = view->query.chain.count ? "Caller" : subject,
				    .group = heading};
	size_t page = screen_page(screen), count = view->ranking.rows.count;

	screen->first_row = MIN(screen->first_row, MIN(view->cursor, count - MIN(count, page)));
	if (view->cursor >= screen->first_row + page)
		screen->first_row = view->cursor + 1 - page;

	draw_line(HEADING_LINE, &widths, numbers, &names, A_BOLD, A_BOLD);
	for (size_t i = screen->first_row; i < MIN(count, screen->first_row + page); i++)
		draw_row(screen, view, &widths, i);
	if (!count)
		cell_draw(FIRST_ROW_LINE, 0, COLS, why_empty(view), A_NORMAL);
}

void screen_draw(struct screen *screen, const struct view *view, const char *message)
{
	autofree char *prompt =
		view->is_typing
			? xasprintf("Search: %s_  (Enter keeps it, Esc clears it)", view->search)
			: NULL;

	message = prompt ?: message;
	erase();
	if (view->profile) {
		draw_title(view);
		draw_subject(view);
		draw_table(screen, view);
	} else {
		cell_draw(TITLE_LINE, 0, COLS, "Sampling...", A_BOLD);
	}
	if (LINES > FIRST_ROW_LINE + 1)
		cell_draw(LINES - 1, 0, COLS, message ?: KEYS, message ? A_BOLD : A_DIM);
	refresh();
}
