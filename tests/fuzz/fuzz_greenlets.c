/* Greenlets as the daemon and the kernel's walker read them, in a damaged copy of a real process.
 */
#include <pthread.h>

#include "fuzz/image.h"
#include "runtime/cpython/asyncio/tasks.h"
#include "runtime/cpython/greenlet/stacks.h"
#include "runtimes/cpython/walk.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define BUDGET 10000
#define NEVER (UINT64_C(1) << 50) /* as the cost of a search */

/* Two greenlets are suspended, one of them for a task. Another runs for a second task. */
static const char script[] = "import asyncio, os, sys, threading\n"
			     "sys.path.append(sys.argv[1])\n"
			     "from greenlet import getcurrent, greenlet\n"
			     "from sqlalchemy.util import await_only, greenlet_spawn\n"
			     "def blocks():\n"
			     "    os.write(0, threading.get_ident().to_bytes(8, 'little'))\n"
			     "    os.read(0, 1)\n"
			     "    os._exit(0)\n"
			     "async def main():\n"
			     "    waits = greenlet_spawn(lambda: await_only(asyncio.sleep(3600)))\n"
			     "    await asyncio.gather(waits, greenlet_spawn(blocks))\n"
			     "named = greenlet(lambda: getcurrent().parent.switch())\n"
			     "named.name = 'named'\n"
			     "named.switch()\n"
			     "asyncio.run(main())\n";

struct label_tables *label_tables(void)
{
	return NULL;
}

int code_was_sent(__u64 id __attribute__((unused)))
{
	return CODE_SENT;
}

int find_alias(__u64 alias __attribute__((unused)), struct sent_code *ret __attribute__((unused)))
{
	return false;
}

int note_alias(__u64 alias __attribute__((unused)), __u64 id __attribute__((unused)))
{
	return 0;
}

bool send_code(const struct target *target __attribute__((unused)),
	       struct code_description *code __attribute__((unused)),
	       struct copy_space *space __attribute__((unused)))
{
	abort();
}

/* Its C library is ours. */
static uint64_t thread_pointer_of(const struct image *image)
{
	return image->ident + ((uintptr_t)__builtin_thread_pointer() - pthread_self());
}

static struct target *open_target(struct cpython_process *process, uint64_t budget, bool is_copy)
{
	struct target *target = target_new(process, damaged.image->pid, budget);

	process->own_pid = damaged.image->pid;
	if (is_copy)
		target->memory.read = read_image;
	return target;
}

/* The heap is too large to copy, so the memo keeps the pools. All else is found anew each time. */
static void read_suspended(struct target *target, struct suspended_list *list)
{
	const struct image *image = damaged.image;
	cleanup(code_cache_clear) struct code_cache cache = {.sent = &list->code};
	cleanup(greenlets_clear) struct greenlets greenlets = {};

	array_push(&list->threads,
		   (struct thread_pointer){image->ident, thread_pointer_of(image), true});
	message_add_bytes(&list->memo, image->memo.items, image->memo.count);
	greenlets_open(target, &greenlets, list);
	asyncio_read_tasks(target, &cache, list);
	greenlets_read(target, &cache, list);
	check_stacks(list);

	greenlets.owners.count = greenlets.memo.interpreter = greenlets.memo.thread_search.cost = 0;
	greenlets.memo.heap_search.cost = greenlets.memo.near_search.cost = NEVER;
	greenlets_keep(target, list);
}

/* Returns how many of the thread's frames are its greenlet's callers. */
static size_t walk_thread(const struct target *target)
{
	static struct python_thread thread;
	static struct cpython_space space;
	const struct image *image = damaged.image;
	struct cpython_process_memo process = {};
	struct cpython_thread_memo memo = {};
	size_t callers = 0;

	thread.id = image->ident;
	thread.pointer = thread_pointer_of(image);
	thread.stack_pointer = BASE_PAGE_SIZE;
	thread.bias = image->bias;
	thread.walk_number++;
	thread.state = thread.flags = thread.frame_count = 0;
	cpython_walk(&(struct cpython_walk){target, &image->build.cpython, &thread, &space},
		     &process, &memo);

	assert(thread.frame_count <= MAX_PYTHON_FRAMES);
	for (size_t i = 0; i < thread.frame_count; i++) {
		assert(!callers || thread.frames[i].entry == ENTRY_SUSPENDED);
		callers += thread.frames[i].entry == ENTRY_SUSPENDED;
	}
	return callers;
}

static void copy_process(const char *python, const char *bed)
{
	autofree char *packages = in_test_beds(bed);
	struct image image = image_start(python, script, packages);

	for (int i = 0; i < 2; i++) {
		cleanup(suspended_list_clear) struct suspended_list list = {};
		autofree struct target *target = NULL;

		image_copy_anew(&image);
		target = open_target((void *)image.instance.state, i ? BUDGET : UINT64_MAX, i);
		read_suspended(target, &list);
		assert(list.stacks.count == 4 && walk_thread(target) > 0);
		list.memo = TAKE(image.memo, list.memo);
	}
	image_keep(&image);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	cleanup(suspended_list_clear) struct suspended_list list = {};
	autofree struct target *target = NULL;
	struct instance instance;

	if (!images.count) {
		autofree char *python = in_test_beds("conda/3.14/bin/python");

		copy_process("/usr/bin/python3", "greenlets/newest");
		if (access(python, X_OK) == 0)
			copy_process(python, "greenlets/3.14");
	}
	if (!damage(data, size))
		return 0;
	instance = damaged.image->instance;
	target = open_target((void *)instance.state, BUDGET, true);
	if (data[0] / images.count % 2)
		walk_thread(target);
	else
		read_suspended(target, &list);
	return 0;
}
