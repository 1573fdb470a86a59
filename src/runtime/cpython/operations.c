#include "runtime/cpython/operations.h"

#include "proc/proc.h"
#include "runtime/cpython/asyncio/tasks.h"
#include "runtime/cpython/greenlet/stacks.h"
#include "runtime/cpython/heap/heap.h"
#include "runtime/cpython/labels.h"
#include "runtime/cpython/survey.h"
#include "runtime/cpython/thread_stacks.h"
#include "runtime/cpython/threads.h"

static const struct {
	bool (*is_supported)(const struct cpython_build *build);
	void (*read)(struct target *target, struct code_cache *code, struct suspended_list *list);
} suspended_kinds[] = {
	{asyncio_supported, asyncio_read_tasks},
	{greenlets_supported, greenlets_read},
};

static struct cpython_process *process_of(const struct instance *instance)
{
	_Static_assert(sizeof(struct cpython_process) <= sizeof(instance->state), "it must fit");
	return (struct cpython_process *)instance->state;
}

/* As the walker finds it. */
static uint64_t list_of_interpreters(const struct interpreter *interpreter, pid_t tid,
				     uint64_t bias)
{
	const struct cpython *cpython = &interpreter->build.cpython;
	uint64_t runtime;

	if (cpython->runtime_slot &&
	    proc_read_resident(tid, bias + cpython->runtime_slot, &runtime, sizeof(runtime)) == 0 &&
	    runtime)
		bias = runtime - cpython->runtime;
	return bias + cpython->interpreters;
}

/* Its list of interpreters is empty then. */
static bool is_unstarted(const struct interpreter *interpreter, pid_t tid, uint64_t bias)
{
	uint64_t head = list_of_interpreters(interpreter, tid, bias), first;

	return proc_read_resident(tid, head, &first, sizeof(first)) == 0 && !first;
}

static void attach(struct instance *instance, const struct interpreter *interpreter, uint64_t bias,
		   const struct instance *like)
{
	instance->anchor = bias + interpreter->build.cpython.interpreters;
	*process_of(instance) = (struct cpython_process){
		.build = ((const struct cpython_interpreter *)interpreter)->build,
		.interpreters = instance->anchor,
		.runtime = bias + interpreter->build.cpython.runtime,
		.runtime_slot = interpreter->build.cpython.runtime_slot
					? bias + interpreter->build.cpython.runtime_slot
					: 0,
		.hints = like ? process_of(like)->hints : (struct key_hints){},
		.none = bias + interpreter->build.cpython.none,
	};
	for (enum cpython_type type = 0; type < CPYTHON_TYPE_COUNT; type++)
		process_of(instance)->types[type] = bias + interpreter->build.cpython.types[type];
}

static void name_threads(struct instance *instance, struct thread_name *threads, size_t count)
{
	autofree struct target *target =
		target_new(process_of(instance), instance->tid, THREAD_NAMES_BUDGET);

	thread_names_read(target, threads, count);
}

static char *why_no_suspended(const struct instance *instance)
{
	const struct cpython_build *build = &process_of(instance)->build;

	if (asyncio_supported(build))
		return NULL;
	return xasprintf(
		"Python %u.%u. --tasks needs 3.10 for asyncio's tasks, and 3.8 for greenlets",
		build->version.major, build->version.minor);
}

static void list_suspended(struct instance *instance, struct suspended_list *list)
{
	struct cpython_process *process = process_of(instance);
	autofree struct target *target = target_new(process, instance->tid, SUSPENDED_BUDGET);
	autofree struct label_reading *labels = label_reading_new(target, list->rules);
	cleanup(code_cache_clear) struct code_cache code = {.sent = &list->code,
							    .variables = list->variables};
	cleanup(greenlets_clear) struct greenlets greenlets = {};

	target->labels = labels;
	process->own_pid = process->own_pid ?: proc_own_pid(instance->pid);
	greenlets_open(target, &greenlets, list);
	for (size_t i = 0; i < ARRAY_SIZE(suspended_kinds); i++)
		if (suspended_kinds[i].is_supported(&process->build))
			suspended_kinds[i].read(target, &code, list);
	greenlets_keep(target, list);
	list->incomplete |= out_of_budget(target);
}

static bool survey_rules(struct instance *instance, const struct label_rules *rules,
			 struct rule_survey *survey, struct message *findings)
{
	autofree struct target *target =
		target_new(process_of(instance), instance->tid, SUSPENDED_BUDGET);
	autofree struct label_reading *labels = label_reading_new(target, rules);

	target->labels = labels;
	if (labels)
		survey_read(target, rules, survey, findings);
	return labels;
}

static void list_threads(struct instance *instance, struct suspended_list *list)
{
	autofree struct target *target =
		target_new(process_of(instance), instance->tid, SUSPENDED_BUDGET);
	cleanup(code_cache_clear) struct code_cache code = {.sent = &list->code,
							    .variables = list->variables};

	thread_stacks_read(target, &code, list);
	list->incomplete |= out_of_budget(target);
}

static void count_objects(struct instance *instance, struct tally *tally)
{
	heap_count_objects(process_of(instance), instance->tid, tally);
}

static void measure_holders(struct instance *instance, struct tally *tally)
{
	struct cpython_process *process = process_of(instance);

	process->own_pid = process->own_pid ?: proc_own_pid(instance->pid);
	heap_measure_holders(process, instance->tid, tally);
}

const struct runtime cpython_runtime = {
	.program = "python",
	.trampoline = "py::",

	.function = "PyInterpreterState_Head",
	.variable = "PyCode_Type",
	.section = ".PyRuntime",
	.message = "XXX lineno: %d, opcode: %d",
	.loads_all_it_needs = true,
	.interpreter_size = sizeof(struct cpython_interpreter),
	.examine = cpython_examine,
	.is_unstarted = is_unstarted,

	.decode_lines = cpython_decode_lines,
	.place_frames = cpython_place_frames,
	.generated_rule = cpython_generated_rule,

	.attach = attach,
	.name_threads = name_threads,
	.why_no_suspended = why_no_suspended,
	.list_suspended = list_suspended,
	.list_threads = list_threads,
	.survey_rules = survey_rules,
	.count_objects = count_objects,
	.measure_holders = measure_holders,
};
