#include "kernel/wall_workers.h"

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
struct worker {
	pid_t pid; /* 0 until it is first needed */
	int socket;
	bool busy;
	volatile struct wall_wait *wait;
};

struct wall_workers {
	int visit_fd, watch_fd;
	volatile struct wall_control *control;
	struct worker all[MAX_WALL_WORKERS], *current;
	uint32_t progress;
	uint64_t progress_at;

	uint64_t full_round_at;
	bool list_is_whole; /* no worker that was given up on can have written to it */
};

/* Waits for memory on the iterator's behalf: see bpf/core/wall/remote.h. */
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
__attribute__((noreturn)) static void work(int socket, const struct worker *worker,
					   const struct wall_workers *workers)
{
	uint8_t round;

	prctl(PR_SET_NAME, "brood-wall");
	dup2(socket, STDIN_FILENO);
	dup2(workers->visit_fd, STDOUT_FILENO);
	closefrom(STDERR_FILENO);
	while (read(STDIN_FILENO, &round, 1) == 1) {
		make_round(round, STDOUT_FILENO, workers->control, worker->wait);
		send(STDIN_FILENO, &round, 1, MSG_NOSIGNAL);
	}
	_exit(EXIT_SUCCESS);
}

static bool worker_start(struct worker *worker, const struct wall_workers *workers)
{
	int sockets[2];
	pid_t pid;

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) < 0)
		return false;
	pid = fork();
	if (pid == 0)
		work(sockets[1], worker, workers);
	close(sockets[1]);
	if (pid < 0) {
		close(sockets[0]);
		return false;
	}
	usage_add_child(pid);
	worker->pid = pid;
	worker->socket = sockets[0];
	return true;
}

static void worker_stop(struct worker *worker)
{
	if (!worker->pid)
		return;
	close(worker->socket);
	kill(worker->pid, SIGKILL);
	waitpid(worker->pid, NULL, worker->busy ? WNOHANG : 0);
	*worker->wait = (struct wall_wait){};
	*worker = (struct worker){.wait = worker->wait};
}

static bool worker_is_busy(struct worker *worker)
{
	char byte;
	ssize_t size = worker->busy ? recv(worker->socket, &byte, 1, MSG_DONTWAIT) : 1;

	worker->busy = size < 0 && errno == EAGAIN;
	if (size != 1 && !worker->busy) /* it has been killed */
		worker_stop(worker);
	return worker->busy;
}

struct wall_workers *wall_workers_new(int visit_fd, int watch_fd,
				      volatile struct wall_control *control)
{
	struct wall_workers *workers = xnew(struct wall_workers);

	workers->visit_fd = visit_fd;
	workers->watch_fd = watch_fd;
	workers->control = control;
	control->epoch = 1;
	for (size_t i = 0; i < MAX_WALL_WORKERS; i++)
		workers->all[i].wait = &control->waits[i];
	return workers;
}

void wall_workers_free(struct wall_workers *workers)
{
	if (!workers)
		return;
	workers->control->worker = 0;
	for (size_t i = 0; i < MAX_WALL_WORKERS; i++) {
		worker_is_busy(&workers->all[i]);
		worker_stop(&workers->all[i]);
	}
	free(workers);
}

bool wall_workers_busy(struct wall_workers *workers)
{
	uint64_t now = clock_ns(CLOCK_MONOTONIC);

	if (workers->progress != workers->control->progress) {
		workers->progress = workers->control->progress;
		workers->progress_at = now;
	}
	if (workers->current &&
	    (!worker_is_busy(workers->current) || now - workers->progress_at > PATIENCE_NS))
		workers->current = NULL;
	return workers->current;
}

/* Also false if one has been killed, perhaps in the middle of a round. */
static bool all_are_idle(struct wall_workers *workers)
{
	bool idle = true;

	for (size_t i = 0; i < MAX_WALL_WORKERS; i++)
		idle &= !worker_is_busy(&workers->all[i]);
	return idle && workers->all[0].pid;
}

static enum round choose_round(struct wall_workers *workers, bool flush, uint64_t now)
{
	volatile struct wall_control *control = workers->control;
	bool idle = all_are_idle(workers);
	LIBBPF_OPTS(bpf_test_run_opts, run);

	if (idle && workers->list_is_whole && !control->list_is_stale && !flush &&
	    control->watched_count <= MAX_WATCHED_THREADS &&
	    now - workers->full_round_at < FULL_ROUND_EVERY_NS &&
	    bpf_prog_test_run_opts(workers->watch_fd, &run) == 0) {
		if (!control->woken_count)
			return ROUND_NONE;
		if (control->woken_count <=
		    MIN(MAX_WOKEN_THREADS,
			FEW_THREADS + control->watched_count / SINGLE_VISIT_COST))
			return ROUND_WOKEN;
	}
	workers->list_is_whole = idle;
	workers->full_round_at = now;
	control->list_is_stale = false;
	return ROUND_FULL;
}

bool wall_workers_start_round(struct wall_workers *workers, struct look look, bool flush)
{
	uint64_t now = clock_ns(CLOCK_MONOTONIC);
	uint8_t round;

	workers->control->look = look;
	workers->control->due_on.queue = 0;
	round = choose_round(workers, flush, now);
	for (uint32_t slot = 0; round != ROUND_NONE && slot < MAX_WALL_WORKERS; slot++) {
		struct worker *worker = &workers->all[slot];

		if (worker_is_busy(worker))
			continue;
		if (!worker->pid && !worker_start(worker, workers))
			break;
		workers->current = worker;
		workers->control->worker = worker->pid;
		workers->control->slot = slot;
		workers->control->flush = flush;
		workers->control->deferred = 0;
		workers->control->round_started_at = workers->progress_at = now;
		worker->busy = true;
		send(worker->socket, &round, 1, MSG_NOSIGNAL);
		return true;
	}
	return round == ROUND_NONE;
}

bool wall_workers_round_was_whole(const struct wall_workers *workers)
{
	const struct worker *last = &workers->all[workers->control->slot];

	return last->pid && !last->busy && !workers->control->deferred;
}

void wall_workers_forget_stacks(struct wall_workers *workers)
{
	workers->control->epoch++;
	workers->list_is_whole = false;
}
