/* brood's side of the BPF programs. Closing it, or dying, leaves nothing in the kernel. */
#pragma once

#include "base/cursor.h"
#include "control.h"
#include "kernel/event.h"
#include "kernel/sideband.h"
#include "kernel/wall_workers.h"
#include "label_rules.h"
#include "runtimes.h"
#include "scope.h"

struct sampler_options {
	enum mode mode;
	const struct event *event;
	uint64_t period; /* in the event's unit */
	bool every_process, by_scope;
	bool memory;			 /* in that mode, or beside another */
	bool copy_stacks;		 /* without this, samples have Python frames alone */
	const struct label_rules *rules; /* or NULL */
};

/* Records and mappings arrive in the order in which they happened. */
struct sampler_handlers {
	void (*record)(void *context, struct cursor record);
	mapping_handler *mapping;
	void (*mappings_missed)(void *context);
	void *context;
};

/* What is given up to lower the cost. The totals stay the same. */
struct restraint {
	bool shed_stacks; /* native ones */
	uint32_t stride;  /* a sample is taken once in this many periods, and stands for all */
};

#define NO_RESTRAINT ((struct restraint){false, 1})

static inline bool is_restrained(struct restraint restraint)
{
	return restraint.shed_stacks || restraint.stride > 1;
}

struct sampler;

/* Starts to follow processes, but not to sample. On failure `why` is a message to free. */
int sampler_open(const struct sampler_options *options, struct sampler **ret, char **why);
void sampler_close(struct sampler *sampler);
DEFINE_CLEANUP(struct sampler *, sampler_close);

/* Names a process for the next sampler_find_processes(). */
int sampler_select(struct sampler *sampler, pid_t pid, bool children);

/* Follows the selected processes that are running now, and forgets the PIDs that were named. */
int sampler_find_processes(struct sampler *sampler);

/* Processes in a rejected scope are no longer entered, and leave at sampler_dismiss(). */
int sampler_judge(struct sampler *sampler, uint64_t scope, enum verdict verdict);
void sampler_dismiss(struct sampler *sampler);

/* Forgets a scope, and says so, if the last two sampler_find_processes() found it empty. */
bool sampler_forget_scope(struct sampler *sampler, uint64_t scope);

void sampler_set_sampling(struct sampler *sampler, bool sampling);

/* For memory: whether to hear at once of pages that are freed or moved. It slows every system call.
 */
void sampler_watch_calls(struct sampler *sampler, bool watches);

void sampler_restrain(struct sampler *sampler, struct restraint restraint);
uint32_t sampler_stride(const struct sampler *sampler);

/*
 * Keeps the timers out of step with the work. Returns when to call it next, which must not wait for
 * a record: then the timers would follow the work after all.
 */
uint64_t sampler_retune(struct sampler *sampler, uint64_t now);

/* What the programs have cost on all CPUs since the start, without the wall workers. */
int sampler_cost(const struct sampler *sampler, struct kernel_cost *ret);

/* NULL but for wall time. */
struct wall_workers *sampler_wall_workers(struct sampler *sampler);

/* Readable when something can't wait for the next regular sampler_drain(). */
int sampler_fd(const struct sampler *sampler);

/* Handles all that has happened until now. */
void sampler_drain(struct sampler *sampler, const struct sampler_handlers *handlers);

/* Lets the kernel recognise this interpreter in any process. */
void sampler_add_interpreter(struct sampler *sampler, uint64_t fingerprint,
			     const struct runtime_build *build);

/* Tells the kernel where one process has its interpreters. */
void sampler_hint(struct sampler *sampler, uint64_t image, const struct instance_list *instances);

/* Makes the kernel send the stacks of waiting threads again, though they have not run. */
void sampler_forget_waits(struct sampler *sampler);

/* Makes the kernel describe each code object again when it next meets it. */
void sampler_forget_code(struct sampler *sampler);

/* The CPU time that the kernel has charged to the followed processes, since the start. */
uint64_t sampler_accounted_ns(struct sampler *sampler);

/* How often something was lost on the kernel's side, since the start. */
uint64_t sampler_losses(const struct sampler *sampler, enum loss loss);
