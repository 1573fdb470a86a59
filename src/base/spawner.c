#include "base/spawner.h"

#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/param.h>
#include <sys/pidfd.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/units.h"

#define SPAWNER_FD 3
#define RESERVED_FDS 4096

/* A slot's number, with a descriptor beside it. */
struct order {
	unsigned slot;
	struct iovec data;
	struct msghdr header;
	_Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
};

static ARRAY(int) handed_over;
static bool is_helper;

void helper_hand_over(int fd)
{
	if (is_helper && fd >= 0)
		array_push(&handed_over, fd);
}

static bool receive(int socket, void *out, size_t size)
{
	for (ssize_t part; size; size -= part, out = (char *)out + part)
		if ((part = recv(socket, out, size, 0)) <= 0)
			return false;
	return true;
}

static bool send_reply(int socket, const struct message *reply)
{
	ssize_t part;

	for (size_t sent = 0; sent < reply->count; sent += part)
		if ((part = send(socket, reply->items + sent, reply->count - sent, 0)) <= 0)
			return false;
	return true;
}

static bool serve_one(int socket)
{
	autoarray struct message request = {}, reply = {};
	struct request_head asked;
	struct reply_head head;

	if (!receive(socket, &asked, sizeof(asked)) ||
	    !receive(socket, message_extend(&request, asked.size), asked.size))
		return false;
	handed_over.count = 0;
	message_extend(&reply, sizeof(head));
	head.result = asked.job(message_cursor(&request), &reply);
	if (head.result < 0 && stall_in_job())
		head.result = -ETIMEDOUT;
	head.size = reply.count - sizeof(head);
	memcpy(reply.items, &head, sizeof(head));

	if (stall_end())
		return send_reply(socket, &reply);
	array_each(fd, &handed_over)
		close(*fd);
	return false;
}

__attribute__((noreturn)) static void serve(unsigned slot, int socket)
{
	is_helper = true;
	prctl(PR_SET_NAME, "brood-files");
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	stall_take_slot(slot);
	while (serve_one(socket))
		;
	stall_clear(slot);
	_exit(EXIT_SUCCESS);
}

static void order_init(struct order *order)
{
	*order = (struct order){
		.data = {&order->slot, sizeof(order->slot)},
		.header = {.msg_iov = &order->data,
			   .msg_iovlen = 1,
			   .msg_control = order->control,
			   .msg_controllen = sizeof(order->control)},
	};
}

pid_t fork_sharing_files(int flags)
{
	/* Without a stack of its own it goes on as after fork(). */
	return (pid_t)syscall(SYS_clone, CLONE_FILES | SIGCHLD | flags, NULL, NULL, NULL, 0);
}

static pid_t fill_order(struct order *order)
{
	/* A helper's end stays in the shared table when it dies. */
	static int sockets[MAX_HELPERS];
	struct cmsghdr *passed = CMSG_FIRSTHDR(&order->header);
	int *socket = &sockets[order->slot];
	pid_t pid;

	if (!passed)
		return -EMFILE;
	if (*socket)
		close(*socket);
	memcpy(socket, CMSG_DATA(passed), sizeof(*socket));

	pid = fork_sharing_files(CLONE_PARENT);
	if (pid == 0)
		serve(order->slot, *socket);
	return pid < 0 ? -errno : pid;
}

static void set_up_descriptors(int socket)
{
	struct rlimit limit;
	int null;

	dup2(socket, SPAWNER_FD);
	closefrom(SPAWNER_FD + 1);
	null = open("/dev/null", O_RDWR);
	for (int fd = 0; fd < SPAWNER_FD; fd++)
		dup2(null, fd);

	getrlimit(RLIMIT_NOFILE, &limit);
	limit.rlim_cur = limit.rlim_max;
	setrlimit(RLIMIT_NOFILE, &limit);

	/* Once the table is shared, each doubling of it waits for an RCU grace period. */
	close(fcntl(SPAWNER_FD, F_DUPFD, (int)MIN(limit.rlim_cur, RESERVED_FDS) - 1));
}

__attribute__((noreturn)) static void take_orders(int socket)
{
	struct order order;
	sigset_t all;

	/* Ctrl-C ends the recording, whose frames still want their names. */
	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, NULL);
	prctl(PR_SET_NAME, "brood-spawner");
	set_up_descriptors(socket);

	/* Left to itself glibc raises this, and a helper would keep its largest table for good. */
	mallopt(M_MMAP_THRESHOLD, KIB(128));

	while (order_init(&order), recvmsg(SPAWNER_FD, &order.header, 0) > 0) {
		pid_t pid = fill_order(&order);

		send(SPAWNER_FD, &pid, sizeof(pid), 0);
	}
	_exit(EXIT_SUCCESS);
}

static void close_pair(int (*ends)[2])
{
	closep(&(*ends)[0]);
	closep(&(*ends)[1]);
}

int spawner_start(struct spawner *ret)
{
	cleanup(close_pair) int ends[2] = {-1, -1};
	int pidfd;
	pid_t pid;

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
		return -errno;
	pid = fork();
	if (pid < 0)
		return -errno;
	if (pid == 0) {
		close(ends[0]);
		take_orders(ends[1]);
	}
	pidfd = pidfd_open(pid, 0);
	if (pidfd < 0)
		return -errno;
	*ret = (struct spawner){pid, TAKE_FD(ends[0]), pidfd};
	return 0;
}

pid_t spawner_spawn(const struct spawner *spawner, unsigned slot, int *ret_socket)
{
	cleanup(close_pair) int ends[2] = {-1, -1};
	struct pollfd fds[] = {{spawner->socket, POLLIN, 0}, {spawner->pidfd, POLLIN, 0}};
	struct cmsghdr *passed;
	struct order order;
	pid_t pid;

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
		return -errno;

	order_init(&order);
	order.slot = slot;
	passed = CMSG_FIRSTHDR(&order.header);
	*passed = (struct cmsghdr){CMSG_LEN(sizeof(ends[1])), SOL_SOCKET, SCM_RIGHTS};
	memcpy(CMSG_DATA(passed), &ends[1], sizeof(ends[1]));
	if (sendmsg(spawner->socket, &order.header, MSG_NOSIGNAL) < 0)
		return errno == ECONNRESET ? -EPIPE : -errno;
	TEMP_FAILURE_RETRY(poll(fds, ARRAY_SIZE(fds), -1));
	if (recv(spawner->socket, &pid, sizeof(pid), MSG_DONTWAIT) != sizeof(pid))
		return -EPIPE;
	if (pid > 0)
		*ret_socket = TAKE_FD(ends[0]);
	return pid;
}
