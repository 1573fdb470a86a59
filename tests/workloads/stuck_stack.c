/* Sleeps with a page in its stack that belongs to a FUSE file system, which never delivers it. */
#include <assert.h>
#include <fcntl.h>
#include <linux/fuse.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#define PAGE ((size_t)4096)

static int fuse;

static void reply(const struct fuse_in_header *request, void *body, size_t size)
{
	struct fuse_out_header head = {sizeof(head) + size, size ? 0 : -38, request->unique};

	assert(writev(fuse, (struct iovec[]){{&head, sizeof(head)}, {body, size}}, 2) > 0);
}

static void serve(void)
{
	static struct fuse_in_header request[4096];
	struct fuse_init_out init = {
		.major = 7, .minor = 31, .flags = FUSE_ASYNC_READ, .max_write = PAGE};
	struct fuse_entry_out entry = {
		.nodeid = 2,
		.entry_valid = 3600,
		.attr_valid = 3600,
		.attr = {.ino = 2, .size = PAGE, .mode = S_IFREG | 0644, .nlink = 1},
	};

	while (read(fuse, request, sizeof(request)) > 0) {
		if (request->opcode == FUSE_INIT)
			reply(request, &init, sizeof(init));
		else if (request->opcode == FUSE_LOOKUP)
			reply(request, &entry, sizeof(entry));
		else if (request->opcode == FUSE_OPEN)
			reply(request, &(struct fuse_open_out){}, sizeof(struct fuse_open_out));
		else if (request->opcode == FUSE_READ)
			dprintf(STDOUT_FILENO, "a reader is stuck\n");
		else if (request->opcode != FUSE_INTERRUPT)
			reply(request, NULL, 0);
	}
	_exit(0);
}

int main(int argc, char **argv)
{
	_Alignas(PAGE) char hole[PAGE];
	char options[64], path[256];
	pid_t server;

	fuse = open("/dev/fuse", O_RDWR);
	snprintf(options, sizeof(options), "fd=%d,rootmode=40000,user_id=0,group_id=0", fuse);
	snprintf(path, sizeof(path), "%s/page", argv[argc - 1]);
	assert(mkdir(argv[argc - 1], 0700) == 0 &&
	       mount("stuck", argv[argc - 1], "fuse", 0, options) == 0);

	/* Only the server keeps the connection, so that its end frees all who wait for it. */
	server = fork();
	if (server == 0) {
		alarm(60);
		serve();
	}
	close(fuse);
	assert(mmap(hole, PAGE, PROT_READ, MAP_PRIVATE | MAP_FIXED, open(path, O_RDONLY), 0) ==
	       hole);

	dprintf(STDOUT_FILENO, "ready\n");
	read(STDIN_FILENO, path, 1);
	kill(server, SIGKILL);
	_exit(0);
}
