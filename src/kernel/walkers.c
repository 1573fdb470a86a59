#include "kernel/walkers.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <signal.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/units.h"
#include "base/usage.h"

#define PATIENCE_NS (500 * NS_PER_MS)
#define FULL_ROUND_EVERY_NS (2 * NS_PER_S)

/* An iterator for one thread costs about as much as going past this many in a full round. */
#define SINGLE_VISIT_COST 16
#define FEW_THREADS 4 /* for these it pays anyway: a full round passes unselected threads too */

enum round {
	ROUND_FULL,
	ROUND_WOKEN,
	ROUND_NONE
};

/* A byte on the socket, an enum round, starts one, and a byte in return ends it. */
struct walker {
	pid_t pid; /* 0 until it is first needed */
	int socket;
	bool busy;
	volatile struct wall_wait *wait;
};

struct walkers {
	int visit_fd, watch_fd;
	volatile struct wall_control *control;
	struct walker all[MAX_WALKERS], *current;
	uint32_t progress;
	uint64_t progress_at;

	uint64_t full_round_at;
	bool list_is_whole; /* no walker that was given up on can have written to it */
};

/* Waits for memory on the iterator's behalf: see bpf/core/remote.h. */
static void await_page(volatile struct wall_wait *wait)
{
	char byte;
	struct iovec local = {&byte, 1}, remote = {(void *)(uintptr_t)wait->address, 1};

	wait->failed = process_vm_readv((pid_t)wait->tid, &local, 1, &remote, 1, 0) < 0;
	wait->tid = 0;
	wait->process = 0;
}

static int iterate(int link_fd, volatile struct wall_wait *wait)
{
	autoclose int iterator = bpf_iter_create(link_fd);
	char nothing[8];

	if (iterator < 0)
		return iterator;
	while (read(iterator, nothing, sizeof(nothing)) < 0) {
		if (errno != EAGAIN && errno != EINTR)
			return -errno;
		if (wait && wait->tid)
			await_page(wait);
	}
	return 0;
}

int iterator_run(int link_fd)
{
	return iterate(link_fd, NULL);
}

/* Visits one thread, or with 0 all. */
static int visit(int program_fd, uint32_t tid, volatile struct wall_wait *wait)
{
	union bpf_iter_link_info threads = {.task.tid = tid};
	LIBBPF_OPTS(bpf_link_create_opts, options, .iter_info = &threads,
		    .iter_info_len = sizeof(threads));
	autoclose int link = bpf_link_create(program_fd, 0, BPF_TRACE_ITER, &options);

	return link < 0 ? link : iterate(link, wait);
}

static void make_round(enum round round, int program_fd, volatile struct wall_control *control,
		       volatile struct wall_wait *wait)
{
	if (round == ROUND_FULL) {
		control->next_watched = 0;
		if (visit(program_fd, 0, wait) < 0)
			control->list_is_stale = true;
		control->watched_count = control->next_watched;
		return;
	}
	for (uint32_t i = 0; i < MIN(control->woken_count, MAX_WOKEN_THREADS); i++) {
		control->next_watched = control->woken[i].index;
		/* A thread that was reaped as it was listed has no ID, and 0 would mean all. */
		if (control->woken[i].tid)
			visit(program_fd, control->woken[i].tid, wait);
	}
}

/* It keeps nothing else open, so that whoever reads brood's output doesn't wait for it either. */
__attribute__((noreturn)) static void walk(int socket, const struct walker *walker,
					   const struct walkers *walkers)
{
	uint8_t round;

	prctl(PR_SET_NAME, "brood-wall");
	dup2(socket, STDIN_FILENO);
	dup2(walkers->visit_fd, STDOUT_FILENO);
	closefrom(STDERR_FILENO);
	while (read(STDIN_FILENO, &round, 1) == 1) {
		make_round(round, STDOUT_FILENO, walkers->control, walker->wait);
		send(STDIN_FILENO, &round, 1, MSG_NOSIGNAL);
	}
	_exit(EXIT_SUCCESS);
}

static bool walker_start(struct walker *walker, const struct walkers *walkers)
{
	int sockets[2];
	pid_t pid;

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) < 0)
		return false;
	pid = fork();
	if (pid == 0)
		walk(sockets[1], walker, walkers);
	close(sockets[1]);
	if (pid < 0) {
		close(sockets[0]);
		return false;
	}
	usage_add_child(pid);
	walker->pid = pid;
	walker->socket = sockets[0];
	return true;
}

static void walker_stop(struct walker *walker)
{
	if (!walker->pid)
		return;
	close(walker->socket);
	kill(walker->pid, SIGKILL);
	waitpid(walker->pid, NULL, walker->busy ? WNOHANG : 0);
	*walker->wait = (struct wall_wait){};
	*walker = (struct walker){.wait = walker->wait};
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

struct walkers *walkers_new(int visit_fd, int watch_fd, volatile struct wall_control *control)
{
	struct walkers *walkers = xnew(struct walkers);

	walkers->visit_fd = visit_fd;
	walkers->watch_fd = watch_fd;
	walkers->control = control;
	control->epoch = 1;
	for (size_t i = 0; i < MAX_WALKERS; i++)
		walkers->all[i].wait = &control->waits[i];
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

/* Also false if one has been killed, perhaps in the middle of a round. */
static bool all_are_idle(struct walkers *walkers)
{
	bool idle = true;

	for (size_t i = 0; i < MAX_WALKERS; i++)
		idle &= !walker_is_busy(&walkers->all[i]);
	return idle && walkers->all[0].pid;
}

static enum round choose_round(struct walkers *walkers, bool flush, uint64_t now)
{
	volatile struct wall_control *control = walkers->control;
	bool idle = all_are_idle(walkers);
	LIBBPF_OPTS(bpf_test_run_opts, run);

	if (idle && walkers->list_is_whole && !control->list_is_stale && !flush &&
	    control->watched_count <= MAX_WATCHED_THREADS &&
	    now - walkers->full_round_at < FULL_ROUND_EVERY_NS &&
	    bpf_prog_test_run_opts(walkers->watch_fd, &run) == 0) {
		if (!control->woken_count)
			return ROUND_NONE;
		if (control->woken_count <=
		    MIN(MAX_WOKEN_THREADS,
			FEW_THREADS + control->watched_count / SINGLE_VISIT_COST))
			return ROUND_WOKEN;
	}
	walkers->list_is_whole = idle;
	walkers->full_round_at = now;
	control->list_is_stale = false;
	return ROUND_FULL;
}

bool walkers_start_round(struct walkers *walkers, bool flush)
{
	uint64_t now = clock_ns(CLOCK_MONOTONIC);
	uint8_t round = choose_round(walkers, flush, now);

	for (uint32_t slot = 0; round != ROUND_NONE && slot < MAX_WALKERS; slot++) {
		struct walker *walker = &walkers->all[slot];

		if (walker_is_busy(walker))
			continue;
		if (!walker->pid && !walker_start(walker, walkers))
			break;
		walkers->current = walker;
		walkers->control->walker = walker->pid;
		walkers->control->slot = slot;
		walkers->control->flush = flush;
		walkers->control->deferred = 0;
		walkers->control->round_started_at = walkers->progress_at = now;
		walker->busy = true;
		send(walker->socket, &round, 1, MSG_NOSIGNAL);
		return true;
	}
	return round == ROUND_NONE;
}

bool walkers_round_was_whole(const struct walkers *walkers)
{
	const struct walker *last = &walkers->all[walkers->control->slot];

	return last->pid && !last->busy && !walkers->control->deferred;
}

void walkers_forget_stacks(struct walkers *walkers)
{
	walkers->control->epoch++;
	walkers->list_is_whole = false;
}
