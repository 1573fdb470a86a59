/* The reader of labels, and the survey of `brood check`, in a damaged copy of a real process. */
#include <xxhash.h>

#include "fuzz/image.h"
#include "runtime/cpython/labels.h"
#include "runtime/cpython/survey.h"
#include "runtime/labels/findings.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define BUDGET 4000
#define SURVEY_EVERY 16 /* inputs, since it takes as long as that many readings */

/* A pool's thread waits for good, in a context, and a task awaits it in two layers. */
static const char script[] =
	"import asyncio, contextvars, os, sys, threading, types\n"
	"source = '''\n"
	"class Slotted: __slots__ = ('table',)\n"
	"class Plain: default = None\n"
	"def work():\n"
	"    for n in range(24): contextvars.ContextVar(str(n)).set(n)\n"
	"    contextvars.ContextVar('span').set((2**127, 2**63, False, 1))\n"
	"    awaited.wait()\n"
	"    os.write(0, threading.get_ident().to_bytes(8, 'little'))\n"
	"    os.read(0, 1)\n"
	"    os._exit(0)\n"
	"async def layer(holder, inner):\n"
	"    await (inner() if inner else asyncio.shield(asyncio.to_thread(work)))\n"
	"def holding(text):\n"
	"    holder = Plain()\n"
	"    holder.slotted = Slotted()\n"
	"    holder.slotted.table = {'key-7': [(lambda: text,)]}\n"
	"    return holder\n"
	"async def main():\n"
	"    asyncio.get_running_loop().call_later(0.05, awaited.set)\n"
	"    await layer(holding('/api'), lambda: layer(holding('/\\u6ce8?x'), None))\n"
	"'''\n"
	"awaited, app = threading.Event(), types.ModuleType('app')\n"
	"vars(app).update(globals(), __file__='app.py')\n"
	"exec(compile(source, 'app.py', 'exec'), vars(app))\n"
	"async def start():\n"
	"    await asyncio.to_thread(int)\n"
	"    sys.modules.clear()\n"
	"    sys.modules['app'] = small = types.ModuleType('app')\n"
	"    vars(small).clear()\n"
	"    vars(small).update(__file__='app.py', layer=app.layer)\n"
	"    await app.main()\n"
	"asyncio.run(start())\n";

static const char rules[] =
	"route app.py:layer holder.default.name\n"
	"route app.py:layer holder.slotted.table[key-*][0][0].text until=? mount\n"
	"route app.py:layer holder.slotted.table[key-*][0][0].text mounted\n"
	"route app.py:work (within)\n"
	"number context ['7']\n"
	"trace_id context span span\n"
	"* concurrent/futures/thread.py:_WorkItem.run self.future._done_callbacks[0].destination awaited\n";

static struct rule_set *set;

/* That is the pool's. Gives its findings as the survey does. */
static void read_newest_thread(struct target *target, struct message *all)
{
	autoarray address_list interpreters = {};
	autoarray struct message findings = {};

	read_interpreters(target, &interpreters);
	if (interpreters.count)
		labels_of_thread(target,
				 read_word(target, *interpreters.items +
							   target->layout->interpreter_threads),
				 &findings);
	message_add_array(all, &findings);
}

/* Returns the route, if any thread has one. The survey may be NULL. */
static char *visit(struct instance *instance, uint64_t budget, struct rule_survey *survey)
{
	autofree struct target *target =
		target_new((void *)instance->state, damaged.image->pid, budget);
	autofree struct label_reading *labels = label_reading_new(target, &set->rules);
	autoarray struct message all = {};
	struct cursor threads;
	char *route = NULL;

	target->labels = labels;
	target->memory.read = read_image;
	if (survey)
		survey_read(target, &set->rules, survey, &all);
	else
		read_newest_thread(target, &all);
	for (threads = message_cursor(&all); threads.left;) {
		size_t size = message_take_count(&threads, 1);
		cleanup(label_values_clear) struct label_values values =
			findings_resolve(set, cursor_of(cursor_take(&threads, size), size));

		assert(size <= sizeof(((struct findings *)NULL)->word));
		route = route ?: TAKE_PTR(values.texts[rule_set_label(set, "route")]);
	}
	return route;
}

static void copy_process(const char *python)
{
	struct image image = image_start(python, script, NULL);
	struct rule_survey survey = {};
	autofree char *route = NULL;

	image_copy_anew(&image);
	route = visit(&image.instance, UINT64_MAX, &survey);
	assert(route && strcmp(route, "\u2026/api/\u6ce8") == 0 &&
	       survey.has_function[NO_SITE + 1]);
	image_keep(&image);
}

static void copy_processes(void)
{
	static const char *const beds[] = {"conda/3.9/bin/python", "conda/3.10/bin/python",
					   "conda/3.12/bin/python", "conda/3.14t/bin/python"};
	autofree char *text = xstrdup(rules);

	if (rule_set_parse("fuzz.rules", text, &set) < 0)
		abort();
	with_each_python(beds, ARRAY_SIZE(beds), copy_process);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct rule_survey survey = {};
	struct instance instance;

	if (!images.count)
		copy_processes();
	if (!damage(data, size))
		return 0;
	instance = damaged.image->instance;
	free(visit(&instance, BUDGET, XXH3_64bits(data, size) % SURVEY_EVERY ? NULL : &survey));
	return 0;
}
