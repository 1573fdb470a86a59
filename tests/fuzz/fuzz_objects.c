/*
 * Damaged memory as that of an interpreter. Random bytes would fail the first check of a type, so
 * each input is a list of changes to a copy of what the readers look at in a real process.
 */
#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "proc/proc.h"
#include "runtime/cpython/asyncio/tasks.h"
#include "runtime/cpython/operations.h"
#include "runtime/cpython/threads.h"
#include "runtime/pypy/queries.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define BLOCK_WORDS 128
#define BUDGET 10000
#define MAX_CHANGES 16

static const char script[] = "import asyncio, os, threading\n"
			     "async def leaf(): await asyncio.sleep(3600)\n"
			     "async def parent(): await asyncio.gather(leaf())\n"
			     "async def main():\n"
			     "    task = asyncio.create_task(parent(), name='parent')\n"
			     "    for _ in range(3): await asyncio.sleep(0)\n"
			     "    os.write(0, threading.get_ident().to_bytes(8, 'little'))\n"
			     "    os.read(0, 1)\n"
			     "    os._exit(0)\n"
			     "asyncio.run(main())\n";

struct block {
	uint64_t words[BLOCK_WORDS];
};

struct image {
	pid_t pid;
	uint64_t ident;
	struct instance instance;
	struct interner addresses; /* numbered like `blocks` */
	ARRAY(struct block) blocks;
	bool live;
};

struct change {
	uint8_t block, word;
	uint8_t how, after_reads; /* so that it can fall between two readings */
	uint8_t other_block, other_word;
};

/* What is being read. */
static struct damaged {
	struct image *image;
	const struct change *changes;
	size_t count, reads;
} damaged;

static ARRAY(struct image) images;

static void apply(const struct image *image, const struct change *change, uint64_t *words)
{
	uint32_t other = change->other_block % image->blocks.count;
	uint64_t *word = &words[change->word % BLOCK_WORDS];
	const uint64_t values[] = {
		0,
		UINT64_MAX >> change->other_word % 64,
		*word + (int8_t)change->other_word,
		*word ^ UINT64_C(1) << change->other_word % 64,
		words[change->other_word % BLOCK_WORDS],
		image->blocks.items[other].words[change->other_word % BLOCK_WORDS],
		*(const uint64_t *)interner_get(&image->addresses, other, NULL) +
			change->other_word % BLOCK_WORDS * sizeof(*word),
	};

	*word = values[change->how % ARRAY_SIZE(values)];
}

static int read_image(pid_t pid, uint64_t address, void *out, size_t size)
{
	struct image *image = damaged.image;
	struct block block;
	uint32_t index;

	assert(size == sizeof(block));
	if (!interner_find(&image->addresses, &address, sizeof(address), &index)) {
		if (!image->live || proc_read_memory(pid, address, &block, size) < 0)
			return -EFAULT;
		index = interner_add(&image->addresses, &address, sizeof(address));
		array_push(&image->blocks, block);
	}
	block = image->blocks.items[index];
	for (size_t i = 0; i < damaged.count; i++)
		if (damaged.changes[i].block % image->blocks.count == index &&
		    damaged.changes[i].after_reads <= damaged.reads)
			apply(image, &damaged.changes[i], block.words);
	damaged.reads++;
	memcpy(out, &block, size);
	return 0;
}

static void read_cpython(struct cpython_process *process, uint64_t budget,
			 struct thread_name *thread, struct suspended_list *list)
{
	autofree struct target *target = target_new(process, damaged.image->pid, budget);
	cleanup(code_cache_clear) struct code_cache cache = {.sent = &list->code};

	process->own_pid = damaged.image->pid;
	target->memory.read = read_image;
	thread_names_read(target, thread, 1);
	asyncio_read_tasks(target, &cache, list);
}

static void read_pypy(struct pypy_process *process, uint64_t budget, struct thread_name *thread,
		      struct suspended_list *list)
{
	autofree struct heap *heap = heap_new(process, damaged.image->pid, budget);

	process->own_pid = damaged.image->pid;
	heap->memory.read = read_image;
	pypy_read_thread_names(heap, thread, 1);
	pypy_read_tasks(heap, list);
}

/* Returns how many tasks it found, and the thread's name. */
static size_t visit(struct instance *instance, uint64_t budget, char **name)
{
	cleanup(profile_freep) struct profile *profile = profile_new(&(struct profile_info){});
	cleanup(code_table_freep) struct code_table *code = code_table_new();
	cleanup(suspended_list_clear) struct suspended_list list = {};
	autoarray frame_list frames = {};
	struct thread_name thread = {.ident = damaged.image->ident};

	if (instance->runtime == &cpython_runtime)
		read_cpython((struct cpython_process *)instance->state, budget, &thread, &list);
	else
		read_pypy((struct pypy_process *)instance->state, budget, &thread, &list);
	*name = thread.name;
	frames = suspended_list_frames(&list, code, profile);
	for (size_t leaf = 0; leaf < list.stacks.count; leaf++) {
		size_t chain = 0;
		stack_id stack;

		for (size_t at = leaf; at != NO_WAITER; at = list.stacks.items[at].waiter) {
			chain++;
			assert(chain <= list.stacks.count);
		}
		suspended_stack_build(&list, &frames, leaf, profile, &stack);
		assert(profile_stack(profile, stack).depth >= chain);
	}
	return list.stacks.count;
}

/* It is in the first mapped file that holds one, whose first mapping has its header. */
static void find_runtime(struct image *image)
{
	autofree char *path = xasprintf("/proc/%d/maps", image->pid);
	FILE *maps = fopen(path, "re");
	char line[PATH_MAX];

	while (!image->instance.runtime && fgets(line, sizeof(line), maps)) {
		cleanup(elf_file_unrefp) struct elf_file *file = NULL;
		autofree struct interpreter *interpreter = NULL;

		line[strcspn(line, "\n")] = '\0';
		if (strchr(line, '/') &&
		    elf_file_open(open(strchr(line, '/'), O_RDONLY | O_CLOEXEC), &file) == 0)
			interpreter = interpreter_identify(file);
		if (!interpreter || interpreter->problem)
			continue;
		image->instance.runtime = interpreter->runtime;
		interpreter->runtime->attach(&image->instance, interpreter,
					     strtoull(line, NULL, 16) - interpreter->build.header,
					     NULL);
	}
	assert(image->instance.runtime);
	fclose(maps);
}

static void copy_process(const char *python)
{
	struct image image = {.live = true};
	int sockets[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) < 0)
		abort();
	image.pid = fork();
	if (!image.pid) {
		dup2(sockets[1], STDIN_FILENO);
		execl(python, python, "-S", "-c", script, NULL);
		_exit(1);
	}
	close(sockets[1]);
	if (read(sockets[0], &image.ident, sizeof(image.ident)) != sizeof(image.ident))
		abort();
	find_runtime(&image);

	/* The first visit searches. The copy is of the second, which has the hints from that. */
	for (int i = 0; i < 2; i++) {
		autofree char *name = NULL;
		size_t tasks;

		interner_clear(&image.addresses);
		image.blocks.count = 0;
		damaged = (struct damaged){.image = &image};
		tasks = visit(&image.instance, i ? BUDGET : UINT64_MAX, &name);
		assert(tasks == 3 && name && strcmp(name, "MainThread") == 0);
	}
	close(sockets[0]);
	waitpid(image.pid, NULL, 0);
	image.live = false;
	array_push(&images, image);
}

static void copy_processes(void)
{
	static const char *const beds[] = {"conda/3.10/bin/python", "conda/3.12/bin/python",
					   "conda/3.14t/bin/python", "conda/pypy/bin/pypy3",
					   "pypy/3.11/usr/bin/pypy3"};

	copy_process("/usr/bin/python3");
	for (size_t i = 0; i < ARRAY_SIZE(beds); i++) {
		autofree char *python = xasprintf(
			"%s/%s", getenv("BROOD_TESTBEDS") ?: "/var/cache/brood-tests", beds[i]);

		if (access(python, X_OK) == 0)
			copy_process(python);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	autofree char *name = NULL;
	struct instance instance;

	if (!images.count)
		copy_processes();
	if (!size || size > MAX_CHANGES * sizeof(struct change))
		return 0;
	damaged = (struct damaged){
		.image = &images.items[data[0] % images.count],
		.changes = (const struct change *)(data + 1),
		.count = (size - 1) / sizeof(struct change),
	};
	instance = damaged.image->instance;
	visit(&instance, BUDGET, &name);
	return 0;
}
