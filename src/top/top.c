#include "top/top.h"

#include <curses.h>
#include <limits.h>
#include <locale.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/log.h"
#include "base/units.h"
#include "output/outputs.h"
#include "session/session.h"
#include "top/feed.h"
#include "top/messages.h"
#include "top/screen.h"

#define KEY_ESCAPE 27
#define KEY_DELETE 127
#define SETTLED_NS (2 * NS_PER_S) /* then a filter that has matched nothing gets a warning */
#define CONTROL(letter) ((letter) - '@')

struct top {
	struct session session;
	struct feed *feed;
	struct messages *messages;
	struct screen *screen;

	struct view view;
	char *message;	      /* shown until the next key */
	uint64_t warning_due; /* or UINT64_MAX */
	bool done;
};

static void give_terminal_back(void *messages)
{
	endwin();
	messages_undivert(messages);
}

static void top_clear(struct top *top)
{
	out_of_memory_prepare(EXIT_FAILURE, NULL, NULL);

	/* The screen first, since the feed may be in the middle of naming a large library. */
	screen_close(top->screen);
	messages_release(top->messages);
	feed_stop(top->feed);
	session_close(&top->session);
	view_clear(&top->view);
	free(top->message);
}

/* What became of it is logged, and so shown. */
static void save_flame_graph(const struct top *top)
{
	cleanup(outputs_clear) struct outputs outputs = {
		.format = &html_format,
		.options = {.groups = top->view.query.columns,
			    .own_code = top->view.filters.own_code},
	};

	if (top->view.profile && outputs_resolve(&outputs) == 0)
		outputs_write(&outputs, &(struct renditions){.shown = top->view.profile});
}

static long rows_for_key(int key, long page)
{
	const struct {
		int key;
		long rows;
	} moves[] = {
		{KEY_UP, -1},	    {'k', -1},	       {KEY_DOWN, 1},	    {'j', 1},
		{KEY_PPAGE, -page}, {KEY_NPAGE, page}, {KEY_HOME, INT_MIN}, {KEY_END, INT_MAX},
	};

	for (size_t i = 0; i < ARRAY_SIZE(moves); i++)
		if (moves[i].key == key)
			return moves[i].rows;
	return 0;
}

/* A key is one byte, of a character that may have several. */
static void type_search(struct view *view, int key)
{
	char text[sizeof(view->search)] = "";
	size_t length = strlen(view->search);

	memcpy(text, view->search, length);
	if (key == KEY_BACKSPACE || key == KEY_DELETE || key == CONTROL('H')) {
		while (length && (text[--length] & 0xc0) == 0x80)
			continue;
		text[length] = '\0';
	} else if (key == KEY_ESCAPE || key == CONTROL('U')) {
		text[0] = '\0';
	} else if (key >= ' ' && key <= UCHAR_MAX && length < MAX_SEARCH) {
		text[length] = (char)key;
	}
	view->is_typing = key != KEY_ESCAPE && key != '\n' && key != KEY_ENTER;
	view_search(view, text);
}

static void press(struct top *top, int key)
{
	struct view *view = &top->view;
	long rows = rows_for_key(key, screen_page(top->screen));

	if (key != KEY_RESIZE)
		free(TAKE_PTR(top->message));
	if (view->is_typing && (!rows || key <= UCHAR_MAX))
		type_search(view, key);
	else if (rows)
		view_move(view, rows);
	else if (key == '\n' || key == KEY_ENTER || key == KEY_RIGHT)
		view_enter(view);
	else if (key == KEY_ESCAPE || key == KEY_BACKSPACE || key == KEY_LEFT)
		view_leave(view);
	else if (key == '/')
		view->is_typing = true;
	else if (key == 'a')
		view_toggle_own_code(view);
	else if (key == 'i')
		view_toggle_idle(view);
	else if (key == 't')
		view_toggle_order(view);
	else if (key == 'n')
		view_toggle_native(view);
	else if (key == 'g')
		view_next_columns(view);
	else if (key == 'p' || key == ' ')
		view->paused = !view->paused && view->profile;
	else if (key == 's')
		save_flame_graph(top);
	else if (key == CONTROL('L'))
		screen_resize(top->screen);
	else if (key == 'q')
		top->done = true;
}

static void take_signals(struct top *top)
{
	struct signalfd_siginfo signal;

	while (exit_watch_take_signal(top->session.watch, &signal)) {
		if (signal.ssi_signo == SIGWINCH)
			screen_resize(top->screen);
		else
			top->done = true;
	}
}

static void warn_once_settled(struct top *top)
{
	const struct view *view = &top->view;

	if (!profile_sample_count(view->sampled) || clock_ns(CLOCK_MONOTONIC) < top->warning_due)
		return;
	top->warning_due = UINT64_MAX;
	frame_filter_warn(view->frames, view->sampled);
	filters_warn(&view->filters, view->sampled);
}

static void take_news(struct top *top)
{
	struct profile *profile = top->view.paused ? NULL : feed_take(top->feed);
	char *message;

	if (profile) {
		view_show(&top->view, profile);
		warn_once_settled(top);
	}
	if (session_has_ended(&top->session)) {
		log_info("every process of --pids has ended");
		top->done = true;
	}
	message = messages_read(top->messages);
	if (message)
		free(TAKE(top->message, message));
}

static void show_until_done(struct top *top)
{
	uint64_t now = clock_ns(CLOCK_MONOTONIC);
	uint64_t end = sampling_end(&top->session.settings->sampling, now);

	top->warning_due = now + SETTLED_NS;
	for (; !top->done && now < end; now = clock_ns(CLOCK_MONOTONIC)) {
		struct pollfd fds[] = {
			{STDIN_FILENO, POLLIN, 0},
			{exit_watch_fd(top->session.watch), POLLIN, 0},
			{messages_fd(top->messages), POLLIN, 0},
			{top->view.paused ? -1 : feed_fd(top->feed), POLLIN, 0},
		};

		screen_draw(top->screen, &top->view, top->message);
		poll(fds, ARRAY_SIZE(fds), (int)MIN((end - now) / NS_PER_MS + 1, INT_MAX));
		if (fds[0].revents & (POLLHUP | POLLERR))
			return;
		take_signals(top);
		for (int key; (key = getch()) != ERR;)
			press(top, key);
		take_news(top);
	}
}

static int start(struct top *top, const struct top_settings *settings)
{
	struct frame_filter early = settings->session.filter;
	int r = session_check_host() ?: session_open(&settings->session, &top->session);

	if (r < 0)
		return r;
	exit_watch_add_signal(top->session.watch, SIGWINCH);
	/* Ctrl-\ would otherwise leave the terminal without echo. */
	exit_watch_add_signal(top->session.watch, SIGQUIT);
	r = session_start(&top->session);
	if (r < 0)
		return r;
	early.hidden_libraries = (string_list){}; /* the view must see whether they match */
	r = feed_start(top->session.capture, &early, settings->window_ns, &top->feed)
		    ?: messages_divert(&top->messages);
	if (r < 0)
		return log_failure(r, "cannot start the live view: %s", shortage_explain_thread(r));
	out_of_memory_prepare(EXIT_FAILURE, give_terminal_back, top->messages);
	r = screen_open(&top->screen);
	if (r < 0)
		return log_failure(
			r, "cannot draw on a terminal of type '%s'. Set TERM, to xterm for example",
			getenv("TERM") ?: "");
	return 0;
}

int top_run(const struct top_settings *settings)
{
	bool is_memory = settings->session.sampling.mode == MODE_MEMORY;
	cleanup(top_clear) struct top top = {
		.view.filters = settings->filters,
		.view.frames = &settings->session.filter,
		.view.query =
			listing_query(&settings->listing, is_memory ? CHARGE_PYTHON : CHARGE_LEAF),
		.view.has_chosen_columns = settings->columns.is_given,
	};
	int r;

	top.view.query.columns = settings->columns;
	top.view.query.by_line = is_memory;
	setlocale(LC_CTYPE, "");
	r = start(&top, settings);
	if (r == 0)
		show_until_done(&top);
	return r;
}
