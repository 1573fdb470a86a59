/* Thread names and asyncio's tasks, in a damaged copy of a real process. */
#include "base/text.h"
#include "fuzz/image.h"
#include "runtime/cpython/asyncio/tasks.h"
#include "runtime/cpython/operations.h"
#include "runtime/cpython/thread_stacks.h"
#include "runtime/cpython/threads.h"
#include "runtime/pypy/queries.h"
#include "runtime/variables.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define BUDGET 10000

static const char script[] = "import asyncio, os, threading\n"
			     "async def leaf(s='\\u20ac\\n', b=b'b', n=-2**70, x=0.1, y=True):\n"
			     "    await asyncio.sleep(3600, lambda: s)\n"
			     "async def parent(): await asyncio.gather(leaf())\n"
			     "async def main():\n"
			     "    task = asyncio.create_task(parent(), name='parent')\n"
			     "    for _ in range(3): await asyncio.sleep(0)\n"
			     "    os.write(0, threading.get_ident().to_bytes(8, 'little'))\n"
			     "    os.read(0, 1)\n"
			     "    os._exit(0)\n"
			     "asyncio.run(main())\n";

/* Whatever is read is fit for a terminal and for JSON. The sound process shows its string. */
static void check_variables(const struct interner *table)
{
	bool has_string = false;

	for (uint32_t id = 1; id <= interner_count(table); id++) {
		cleanup(variable_list_clear) variable_list variables = variables_load(table, id);

		array_each(variable, &variables) {
			autofree char *both = xasprintf("%s %s", variable->name, variable->text);
			autofree char *printable = text_printable(both, strlen(both));

			assert(strcmp(printable, both) == 0);
			has_string |= strcmp(both, "s '\u20ac\\n'") == 0;
		}
	}
	assert(has_string || !damaged.image->live);
}

static void read_cpython(struct cpython_process *process, uint64_t budget,
			 struct thread_name *thread, struct suspended_list *list)
{
	autofree struct target *target = target_new(process, damaged.image->pid, budget);
	cleanup(interner_clear) struct interner variables = {};
	cleanup(code_cache_clear) struct code_cache cache = {.sent = &list->code,
							     .variables = &variables};
	cleanup(suspended_list_clear) struct suspended_list threads = {};

	process->own_pid = damaged.image->pid;
	target->memory.read = read_image;
	thread_names_read(target, thread, 1);
	asyncio_read_tasks(target, &cache, list);
	thread_stacks_read(target, &cache, &threads);
	check_variables(&variables);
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
	cleanup(suspended_list_clear) struct suspended_list list = {};
	struct thread_name thread = {.ident = damaged.image->ident};

	if (instance->runtime == &cpython_runtime)
		read_cpython((struct cpython_process *)instance->state, budget, &thread, &list);
	else
		read_pypy((struct pypy_process *)instance->state, budget, &thread, &list);
	*name = thread.name;
	check_stacks(&list);
	return list.stacks.count;
}

static void copy_process(const char *python)
{
	struct image image = image_start(python, script, NULL);

	/* The first visit searches. The copy is of the second, which has the hints from that. */
	for (int i = 0; i < 2; i++) {
		autofree char *name = NULL;
		size_t tasks;

		image_copy_anew(&image);
		tasks = visit(&image.instance, i ? BUDGET : UINT64_MAX, &name);
		assert(tasks == 3 && name && strcmp(name, "MainThread") == 0);
	}
	image_keep(&image);
}

static void copy_processes(void)
{
	static const char *const beds[] = {"conda/3.10/bin/python", "conda/3.12/bin/python",
					   "conda/3.14t/bin/python", "conda/pypy/bin/pypy3",
					   "pypy/3.11/usr/bin/pypy3"};

	with_each_python(beds, ARRAY_SIZE(beds), copy_process);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	autofree char *name = NULL;
	struct instance instance;

	if (!images.count)
		copy_processes();
	if (!damage(data, size))
		return 0;
	instance = damaged.image->instance;
	visit(&instance, BUDGET, &name);
	return 0;
}
