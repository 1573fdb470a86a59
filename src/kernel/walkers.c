#include "kernel/walkers.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/units.h"

#define PATIENCE_NS (500 * NS_PER_MS)

/* A byte on the socket starts a round, and one in return ends it. */
struct walker {
	pid_t pid; /* 0 until it is first needed */
	int socket;
	bool busy;
};

struct walkers {
	int link_fd;
	volatile struct wall_control *control;
	struct walker all[MAX_WALKERS], *current;
	uint32_t progress;
	uint64_t progress_at;
};

int iterator_run(int link_fd)
{
	autoclose int iterator = bpf_iter_create(link_fd);
	char nothing[8];

	if (iterator < 0)
		return iterator;
	while (read(iterator, nothing, sizeof(nothing)) < 0)
		if (errno != EAGAIN && errno != EINTR)
			return -errno;
	return 0;
}

/* It keeps nothing else open, so that whoever reads brood's output doesn't wait for it either. */
__attribute__((noreturn)) static void walk(int socket, int link_fd)
{
	char byte;

	prctl(PR_SET_NAME, "brood-wall");
	dup2(socket, STDIN_FILENO);
	dup2(link_fd, STDOUT_FILENO);
	closefrom(STDERR_FILENO);
	while (read(STDIN_FILENO, &byte, 1) == 1) {
		iterator_run(STDOUT_FILENO);
		send(STDIN_FILENO, &byte, 1, MSG_NOSIGNAL);
	}
	_exit(EXIT_SUCCESS);
}

static bool walker_start(struct walker *walker, int link_fd)
{
	int sockets[2];
	pid_t pid;

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) < 0)
		return false;
	pid = fork();
	if (pid == 0)
		walk(sockets[1], link_fd);
	close(sockets[1]);
	if (pid < 0)
		close(sockets[0]);
	else
		*walker = (struct walker){.pid = pid, .socket = sockets[0]};
	return pid > 0;
}

static void walker_stop(struct walker *walker)
{
	if (!walker->pid)
		return;
	close(walker->socket);
	kill(walker->pid, SIGKILL);
	waitpid(walker->pid, NULL, walker->busy ? WNOHANG : 0);
	*walker = (struct walker){};
}

static bool walker_is_busy(struct walker *walker)
{
	char byte;
	ssize_t size = walker->busy ? recv(walker->socket, &byte, 1, MSG_DONTWAIT) : 1;

	walker->busy = size < 0 && errno == EAGAIN;
	if (size != 1 && !walker->busy) /* it has been killed */
		walker_stop(walker);
	return walker->busy;
}

struct walkers *walkers_new(int link_fd, volatile struct wall_control *control)
{
	struct walkers *walkers = xnew(struct walkers);

	walkers->link_fd = link_fd;
	walkers->control = control;
	control->epoch = 1;
	return walkers;
}

void walkers_free(struct walkers *walkers)
{
	if (!walkers)
		return;
	walkers->control->walker = 0;
	for (size_t i = 0; i < MAX_WALKERS; i++) {
		walker_is_busy(&walkers->all[i]);
		walker_stop(&walkers->all[i]);
	}
	free(walkers);
}

bool walkers_busy(struct walkers *walkers)
{
	uint64_t now = clock_ns(CLOCK_MONOTONIC);

	if (walkers->progress != walkers->control->progress) {
		walkers->progress = walkers->control->progress;
		walkers->progress_at = now;
	}
	if (walkers->current &&
	    (!walker_is_busy(walkers->current) || now - walkers->progress_at > PATIENCE_NS))
		walkers->current = NULL;
	return walkers->current;
}

bool walkers_start_round(struct walkers *walkers, bool flush)
{
	for (uint32_t slot = 0; slot < MAX_WALKERS; slot++) {
		struct walker *walker = &walkers->all[slot];

		if (walker_is_busy(walker))
			continue;
		if (!walker->pid && !walker_start(walker, walkers->link_fd))
			break;
		walkers->current = walker;
		walkers->control->walker = walker->pid;
		walkers->control->slot = slot;
		walkers->control->flush = flush;
		walkers->control->deferred = 0;
		walkers->control->round_started_at = walkers->progress_at =
			clock_ns(CLOCK_MONOTONIC);
		walker->busy = true;
		send(walker->socket, "", 1, MSG_NOSIGNAL);
		return true;
	}
	return false;
}

bool walkers_round_was_whole(const struct walkers *walkers)
{
	const struct walker *last = &walkers->all[walkers->control->slot];

	return last->pid && !last->busy && !walkers->control->deferred;
}

void walkers_forget_stacks(struct walkers *walkers)
{
	walkers->control->epoch++;
}
