#include "session/exit_watch.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/pidfd.h>
#include <unistd.h>

#include "base/array.h"

struct exit_watch {
	int epoll_fd, signal_fd;
	sigset_t signals;
	ARRAY(int) pidfds; /* of those that are still running */
	bool any_process;
};

static int add_fd(struct exit_watch *watch, int fd)
{
	struct epoll_event event = {.events = EPOLLIN};

	return epoll_ctl(watch->epoll_fd, EPOLL_CTL_ADD, fd, &event) < 0 ? -errno : 0;
}

void exit_watch_add_signal(struct exit_watch *watch, int signal)
{
	sigaddset(&watch->signals, signal);
	signalfd(watch->signal_fd, &watch->signals, 0);
	sigprocmask(SIG_BLOCK, &watch->signals, NULL);
}

int exit_watch_new(struct exit_watch **ret)
{
	cleanup(exit_watch_freep) struct exit_watch *watch = xnew(struct exit_watch);
	sigset_t broken_pipe;

	sigemptyset(&watch->signals);
	watch->signal_fd = signalfd(-1, &watch->signals, SFD_NONBLOCK | SFD_CLOEXEC);
	watch->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
	if (watch->signal_fd < 0 || watch->epoll_fd < 0 || add_fd(watch, watch->signal_fd) < 0)
		return -errno;
	exit_watch_add_signal(watch, SIGINT);
	exit_watch_add_signal(watch, SIGTERM);
	exit_watch_add_signal(watch, SIGHUP);

	/* A reader that goes away must not cost the other outputs. */
	sigemptyset(&broken_pipe);
	sigaddset(&broken_pipe, SIGPIPE);
	sigprocmask(SIG_BLOCK, &broken_pipe, NULL);
	*ret = TAKE_PTR(watch);
	return 0;
}

void exit_watch_free(struct exit_watch *watch)
{
	if (!watch)
		return;
	array_each(fd, &watch->pidfds)
		close(*fd);
	array_free(&watch->pidfds);
	closep(&watch->signal_fd);
	closep(&watch->epoll_fd);
	free(watch);
}

static bool has_ended(int pidfd)
{
	return poll(&(struct pollfd){.fd = pidfd, .events = POLLIN}, 1, 0) > 0;
}

int exit_watch_add_process(struct exit_watch *watch, pid_t pid)
{
	autoclose int fd = pidfd_open(pid, 0);
	int r;

	if (fd < 0)
		return errno == ENOENT ? -EINVAL : -errno;
	r = has_ended(fd) ? -ESRCH : add_fd(watch, fd);
	if (r < 0)
		return r;
	array_push(&watch->pidfds, TAKE_FD(fd));
	watch->any_process = true;
	return 0;
}

int exit_watch_fd(const struct exit_watch *watch)
{
	return watch->epoll_fd;
}

bool exit_watch_take_signal(struct exit_watch *watch, struct signalfd_siginfo *signal)
{
	return read(watch->signal_fd, signal, sizeof(*signal)) == sizeof(*signal);
}

bool exit_watch_all_ended(struct exit_watch *watch)
{
	size_t kept = 0;

	array_each(fd, &watch->pidfds) {
		if (!has_ended(*fd)) {
			watch->pidfds.items[kept++] = *fd;
			continue;
		}
		epoll_ctl(watch->epoll_fd, EPOLL_CTL_DEL, *fd, NULL);
		close(*fd);
	}
	watch->pidfds.count = kept;
	return watch->any_process && !kept;
}
