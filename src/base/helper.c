#include "base/helper.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/param.h>
#include <sys/pidfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/log.h"
#include "base/spawner.h"
#include "base/units.h"
#include "base/usage.h"
#include "base/wait_budget.h"

#define MAX_IDLE 2
#define MAX_REPLY_SIZE MIB(128)
#define MAX_WARNINGS 10
#define WARNING_PERIOD_NS (3600 * NS_PER_S)

struct helper {
	enum {
		UNUSED,
		IDLE,
		TAKEN,
		LOST, /* abandoned or killed, and not yet waited for */
	} state;
	pid_t pid;
	int socket, pidfd;
};

/* The lock covers `state` and `pid`. The rest of a helper belongs to whoever has taken it. */
static struct {
	pthread_mutex_t lock;
	struct spawner spawner;
	struct helper all[MAX_HELPERS];
	bool is_stopped, cannot_spawn;
} pool = {.lock = PTHREAD_MUTEX_INITIALIZER};

/* Under the same lock. */
static struct {
	bool are_wanted;
	uint64_t period_end;
	unsigned count;
	stall_key subjects[MAX_WARNINGS];
} warnings;

static unsigned slot_of(const struct helper *helper)
{
	return helper - pool.all;
}

int helpers_start(void)
{
	int r;

	signal(SIGCHLD, SIG_DFL); /* if it were ignored, their PIDs could go to others */
	r = stall_share() ?: spawner_start(&pool.spawner);
	if (r == 0)
		usage_add_child(pool.spawner.pid);
	return r;
}

void helpers_warn_of_stalls(void)
{
	warnings.are_wanted = true;
}

bool helpers_in_use(void)
{
	return pool.spawner.pid;
}

static void reap_lost(void)
{
	for (struct helper *helper = pool.all; helper < pool.all + MAX_HELPERS; helper++) {
		if (helper->state == LOST && waitpid(helper->pid, NULL, WNOHANG) != 0) {
			stall_clear(slot_of(helper));
			helper->state = UNUSED;
		}
	}
}

void helpers_sweep(void)
{
	pthread_mutex_lock(&pool.lock);
	reap_lost();
	if (pool.cannot_spawn)
		stall_note_recovery();
	pthread_mutex_unlock(&pool.lock);
}

static int spawn_into(struct helper *helper)
{
	helper->pid = spawner_spawn(&pool.spawner, slot_of(helper), &helper->socket);
	if (helper->pid < 0)
		return helper->pid;
	usage_add_child(helper->pid);
	helper->pidfd = pidfd_open(helper->pid, 0);
	helper->state = helper->pidfd < 0 ? LOST : TAKEN;
	if (helper->pidfd < 0)
		closep(&helper->socket);
	return helper->pidfd < 0 ? -errno : 0;
}

static struct helper *find(unsigned state)
{
	for (struct helper *helper = pool.all; helper < pool.all + MAX_HELPERS; helper++)
		if (helper->state == state)
			return helper;
	return NULL;
}

static struct helper *spawn(void)
{
	struct helper *helper;
	int r;

	reap_lost();
	helper = find(UNUSED);
	r = helper ? spawn_into(helper) : -EAGAIN;
	if (r == -EPIPE) {
		/* Another could not be forked safely, so brood ends and may be started again. */
		log_error("the process brood-spawner was killed, and brood can't go on without it");
		pool.is_stopped = true;
		kill(getpid(), SIGTERM);
	} else if (r < 0 && !pool.cannot_spawn) {
		log_warning("cannot start a process to read files: %s",
			    helper ? strerror(-r) : "too many are waiting for an answer");
	}
	pool.cannot_spawn = r < 0;
	return r < 0 ? NULL : helper;
}

static struct helper *take(bool fresh)
{
	struct helper *helper = NULL;

	pthread_mutex_lock(&pool.lock);
	if (!pool.is_stopped)
		helper = (fresh ? NULL : find(IDLE)) ?: spawn();
	if (helper)
		helper->state = TAKEN;
	pthread_mutex_unlock(&pool.lock);
	if (!helper)
		stall_count_one();
	return helper;
}

struct helper *helper_take(void)
{
	return take(false);
}

struct helper *helper_take_fresh(void)
{
	return take(true);
}

static void lose(struct helper *helper)
{
	close(helper->socket);
	close(helper->pidfd);
	pthread_mutex_lock(&pool.lock);
	helper->state = LOST;
	reap_lost();
	pthread_mutex_unlock(&pool.lock);
}

static void await_end(pid_t pid, int pidfd)
{
	wait_budget_poll(&(struct wait_budget){.pid = pid}, &(struct pollfd){pidfd, POLLIN, 0}, 1);
}

void helper_end(struct helper *helper)
{
	if (!helper)
		return;
	kill(helper->pid, SIGKILL);
	await_end(helper->pid, helper->pidfd);
	lose(helper);
}

void helper_release(struct helper *helper)
{
	unsigned idle = 0;

	pthread_mutex_lock(&pool.lock);
	for (struct helper *other = pool.all; other < pool.all + MAX_HELPERS; other++)
		idle += other->state == IDLE;
	if (helper && idle < MAX_IDLE)
		TAKE_PTR(helper)->state = IDLE;
	pthread_mutex_unlock(&pool.lock);
	helper_end(helper);
}

/* The last of them to end closes all the files, which may be what does not return. */
bool helpers_stop(void)
{
	bool was_stopped;

	pthread_mutex_lock(&pool.lock);
	was_stopped = TAKE(pool.is_stopped, true);
	kill(pool.spawner.pid, SIGKILL);
	for (struct helper *helper = pool.all; helper < pool.all + MAX_HELPERS; helper++)
		if (helper->state != UNUSED)
			kill(helper->pid, SIGKILL);
	for (struct helper *helper = pool.all; helper < pool.all + MAX_HELPERS; helper++) {
		if (helper->state == IDLE) {
			await_end(helper->pid, helper->pidfd);
			helper->state = LOST;
		}
	}
	await_end(pool.spawner.pid, pool.spawner.pidfd);
	waitpid(pool.spawner.pid, NULL, WNOHANG);
	reap_lost();
	pthread_mutex_unlock(&pool.lock);
	return !was_stopped;
}

struct call {
	struct helper *helper;
	struct wait_budget budget;
};

static int await(struct call *call, short event)
{
	struct pollfd fds[] = {{call->helper->socket, event, 0}, {call->helper->pidfd, POLLIN, 0}};

	while (!wait_budget_poll(&call->budget, fds, ARRAY_SIZE(fds)))
		if (stall_abandon(slot_of(call->helper)))
			return -ETIMEDOUT;
	return fds[0].revents ? 0 : -ECANCELED;
}

static int transfer(struct call *call, short event, void *bytes, size_t size)
{
	int socket = call->helper->socket, r = 0;

	while (size && r == 0) {
		ssize_t part = event == POLLIN
				       ? recv(socket, bytes, size, MSG_DONTWAIT)
				       : send(socket, bytes, size, MSG_DONTWAIT | MSG_NOSIGNAL);

		if (part <= 0) {
			r = part < 0 && errno == EAGAIN ? await(call, event) : -ECANCELED;
			continue;
		}
		bytes = (char *)bytes + part;
		size -= part;
	}
	return r;
}

static int exchange(struct helper *helper, const struct message *request, struct reply_head *head,
		    struct message *reply)
{
	struct call call = {helper, {.pid = helper->pid}};
	int r = transfer(&call, POLLOUT, request->items, request->count)
			?: await(&call, POLLIN) ?: transfer(&call, POLLIN, head, sizeof(*head));

	if (r < 0 || head->size > MAX_REPLY_SIZE)
		return r ?: -ECANCELED;
	r = transfer(&call, POLLIN, message_extend(reply, head->size), head->size);
	reply->count -= r < 0 ? head->size : 0;
	return r;
}

/* Which of this period's warnings it is, from 1. 0 if it would be a repeat, or one too many. */
static unsigned claim_warning(stall_key subject)
{
	uint64_t now = clock_ns(CLOCK_MONOTONIC);

	if (now >= warnings.period_end) {
		warnings.period_end = now + WARNING_PERIOD_NS;
		warnings.count = 0;
	}
	for (unsigned i = 0; i < warnings.count; i++)
		if (warnings.subjects[i] == subject)
			return 0;
	if (warnings.count == MAX_WARNINGS)
		return 0;
	warnings.subjects[warnings.count] = subject;
	return ++warnings.count;
}

static void log_stall(const struct helper *helper)
{
	autofree char *subject = stall_subject(slot_of(helper));
	unsigned number;

	pthread_mutex_lock(&pool.lock);
	number = warnings.are_wanted ? claim_warning(stall_key_of(subject, 0)) : 0;
	pthread_mutex_unlock(&pool.lock);
	log_message(number ? LOG_LEVEL_WARNING : LOG_LEVEL_DEBUG,
		    "%s does not answer; process %d waits for it%s", subject, helper->pid,
		    number == MAX_WARNINGS ? " (further stalls go unlogged for up to an hour)"
					   : "");
}

int helper_run(struct helper **helper, stall_key key, helper_job *job, struct cursor request,
	       struct message *reply)
{
	struct request_head asked = {job, request.left};
	autoarray struct message whole = {};
	struct reply_head head;
	int r;

	message_add(&whole, asked);
	message_add_bytes(&whole, request.next, request.left);
	stall_begin(slot_of(*helper), key);
	r = exchange(*helper, &whole, &head, reply);
	if (r == -ETIMEDOUT) {
		log_stall(*helper);
		lose(TAKE_PTR(*helper));
	} else if (r < 0) {
		helper_end(TAKE_PTR(*helper));
	}
	r = r ?: (int)head.result;
	if (r == -ETIMEDOUT)
		stall_count_one();
	return r;
}

int helper_call(helper_job *job, struct cursor request, struct message *reply)
{
	int r = -ECANCELED;

	if (!helpers_in_use())
		return job(request, reply);

	/* A helper may have been killed while it was idle. */
	for (int tries = 0; r == -ECANCELED && tries <= MAX_IDLE; tries++) {
		cleanup(helper_releasep) struct helper *helper = helper_take();

		r = helper ? helper_run(&helper, 0, job, request, reply) : -ETIMEDOUT;
	}
	return r;
}

int helper_call_into(helper_job *job, struct cursor request, void *out, size_t size)
{
	autoarray struct message reply = {};
	int r = helper_call(job, request, &reply);

	if (reply.count)
		memcpy(out, reply.items, MIN(size, reply.count));
	return r;
}
