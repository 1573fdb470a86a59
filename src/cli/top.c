/* brood top: the hottest functions, live. */
#include <curses.h>
#include <errno.h>
#include <limits.h>
#include <locale.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/log.h"
#include "base/units.h"
#include "cli/child.h"
#include "cli/command.h"
#include "cli/outputs.h"
#include "cli/selection.h"
#include "top/feed.h"
#include "top/messages.h"
#include "top/screen.h"

#define KEY_ESCAPE 27
#define CONTROL(letter) ((letter) - '@')

struct top {
	const struct options *options;
	struct watch *watch;
	struct capture *capture;
	struct feed *feed;
	struct messages *messages;
	struct screen *screen;
	int signal_fd; /* for those that only a program with a screen cares about */

	struct view view;
	char *message; /* shown until the next key */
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
	capture_close(top->capture);
	watch_free(top->watch);
	closep(&top->signal_fd);
	view_clear(&top->view);
	free(top->message);
}

/* What became of it is logged, and so shown. */
static void save_flame_graph(const struct top *top)
{
	struct options options = {.format = format_by_name("html")};
	cleanup(outputs_clear) output_list outputs = {};
	struct owner caller;

	if (top->view.profile && outputs_choose(&options, &outputs) == 0)
		outputs_write(&outputs, top->view.profile, &top->view.question.columns,
			      sudo_caller(&caller) ? &caller : NULL);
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

static void press(struct top *top, int key)
{
	struct view *view = &top->view;
	long rows = rows_for_key(key, screen_page(top->screen));

	if (key != KEY_RESIZE)
		free(TAKE_PTR(top->message));
	if (rows)
		view_move(view, rows);
	else if (key == '\n' || key == KEY_ENTER || key == KEY_RIGHT)
		view_enter(view);
	else if (key == KEY_ESCAPE || key == KEY_BACKSPACE || key == KEY_LEFT)
		view_leave(view);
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

	top->done |= watch_take_signal(top->watch, &signal);
	while (read(top->signal_fd, &signal, sizeof(signal)) == sizeof(signal)) {
		if (signal.ssi_signo == SIGWINCH)
			screen_resize(top->screen);
		else
			top->done = true;
	}
}

static void take_news(struct top *top)
{
	struct profile *profile = top->view.paused ? NULL : feed_take(top->feed);
	char *message;

	if (profile)
		view_show(&top->view, profile);
	if (watch_all_ended(top->watch) && selector_is_empty(&top->options->selector)) {
		log_info("every process of --pids has ended");
		top->done = true;
	}
	message = messages_read(top->messages);
	if (message)
		free(TAKE(top->message, message));
}

static void show_until_done(struct top *top)
{
	uint64_t duration = top->options->duration_ns, now = clock_ns(CLOCK_MONOTONIC);
	uint64_t end = duration ? now + duration : UINT64_MAX;

	for (; !top->done && now < end; now = clock_ns(CLOCK_MONOTONIC)) {
		struct pollfd fds[] = {
			{STDIN_FILENO, POLLIN, 0},
			{top->signal_fd, POLLIN, 0},
			{watch_fd(top->watch), POLLIN, 0},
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

/* Ctrl-\ would otherwise leave the terminal without echo. */
static int watch_terminal(struct top *top)
{
	sigset_t signals;

	sigemptyset(&signals);
	sigaddset(&signals, SIGWINCH);
	sigaddset(&signals, SIGQUIT);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	top->signal_fd = signalfd(-1, &signals, SFD_NONBLOCK | SFD_CLOEXEC);
	return top->signal_fd < 0 ? -errno : 0;
}

static int start(struct top *top)
{
	const struct options *options = top->options;
	struct frame_filter filter = options_for_capture(options).filter;
	int r = watch_new(&top->watch) ?: watch_terminal(top);

	if (r < 0)
		return log_failure(r, "cannot watch for signals: %s", strerror(-r));
	r = selection_open(options, top->watch, &top->capture);
	if (r == 0)
		r = selection_start(options, top->capture);
	if (r < 0)
		return r;
	r = feed_start(top->capture, &filter, options->window_ns, &top->feed)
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

int run_top(const struct options *options)
{
	cleanup(top_clear) struct top top = {
		.options = options,
		.signal_fd = -1,
		.view.question.columns = options->format_options,
	};

	if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO))
		return log_failure(
			EXIT_USAGE,
			"top needs a terminal. For a list in a file or a pipe, use `brood record -d 10 --format text -o -`");
	setlocale(LC_CTYPE, "");
	if (selection_check_host() < 0 || start(&top) < 0)
		return EXIT_FAILURE;
	show_until_done(&top);
	return EXIT_SUCCESS;
}
