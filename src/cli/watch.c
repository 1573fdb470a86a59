#include "cli/watch.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/array.h"

struct watch {
	int epoll_fd, signal_fd;
	ARRAY(int) pidfds; /* of those that are still running */
	bool any_process;
};

static int add_fd(struct watch *watch, int fd)
{
	return epoll_ctl(watch->epoll_fd, EPOLL_CTL_ADD, fd,
			 &(struct epoll_event){.events = EPOLLIN}) < 0
		       ? -errno
		       : 0;
}

int watch_new(struct watch **ret)
{
	cleanup(watch_freep) struct watch *watch = xnew(struct watch);
	sigset_t signals;

	sigemptyset(&signals);
	sigaddset(&signals, SIGINT);
	sigaddset(&signals, SIGTERM);
	sigaddset(&signals, SIGHUP);
	watch->signal_fd = signalfd(-1, &signals, SFD_NONBLOCK | SFD_CLOEXEC);
	watch->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
	if (watch->signal_fd < 0 || watch->epoll_fd < 0 || add_fd(watch, watch->signal_fd) < 0)
		return -errno;

	/* A reader that goes away must not cost the other outputs. */
	sigaddset(&signals, SIGPIPE);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	*ret = TAKE_PTR(watch);
	return 0;
}

void watch_free(struct watch *watch)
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

int watch_process(struct watch *watch, pid_t pid)
{
	autoclose int fd = (int)syscall(SYS_pidfd_open, pid, 0);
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

int watch_fd(const struct watch *watch)
{
	return watch->epoll_fd;
}

bool watch_take_signal(struct watch *watch, struct signalfd_siginfo *signal)
{
	return read(watch->signal_fd, signal, sizeof(*signal)) == sizeof(*signal);
}

bool watch_all_ended(struct watch *watch)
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
