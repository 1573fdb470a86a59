#include "daemon/overhead.h"

#include <sys/param.h>
#include <unistd.h>

#include "base/log.h"
#include "base/units.h"
#include "base/usage.h"
#include "kernel/interrupt.h"

#define USUAL_LIMIT 0.01
#define LEAST_GRACE_NS (10 * NS_PER_S)
#define LONGEST_PERIOD_NS NS_PER_S
#define MOST_COUNTER_STRIDE 1024

#define LOOK_EVERY_NS NS_PER_S
#define RESTING_LOOK_EVERY_NS (4 * NS_PER_S)

/* Whoever chooses a rate or a mode has chosen its cost. */
static double limit_of(const struct daemon_settings *settings)
{
	const struct sampling *sampling = &settings->session.sampling;

	if (settings->max_overhead > 0)
		return settings->max_overhead;
	return sampling->frequency || sampling->mode_is_given ? 0 : USUAL_LIMIT;
}

/* Since the last call that succeeded, with the interrupts counted as the sampler's. */
static bool take_kernel_cost(struct overhead *overhead, struct kernel_cost *ret)
{
	struct kernel_cost now, before;

	if (sampler_cost(overhead->sampler, &now) < 0)
		return false;
	now.sampler_ns += now.interrupts * overhead->interrupt_ns;
	before = TAKE(overhead->kernel, now);
	*ret = (struct kernel_cost){.sampler_ns = now.sampler_ns - before.sampler_ns,
				    .hooks_ns = now.hooks_ns - before.hooks_ns};
	return true;
}

static void apply_restraint(struct overhead *overhead)
{
	struct restraint restraint = overhead->governor.restraint;

	sampler_restrain(overhead->sampler, restraint);
	overhead->counts.sheds_stacks = restraint.shed_stacks;
	overhead->counts.stride = restraint.stride;
}

void overhead_start(struct overhead *overhead, struct sampler *sampler,
		    const struct daemon_settings *settings)
{
	const struct sampling *sampling = &settings->session.sampling;

	overhead->sampler = sampler;
	overhead->counts.limit = limit_of(settings);
	overhead->cpus = sysconf(_SC_NPROCESSORS_ONLN);
	overhead->interrupt_ns = overhead->interrupt_ns ?: interrupt_cost_ns();
	overhead->governor = governor_new((struct governor_settings){
		.limit = overhead->counts.limit * (double)overhead->cpus,
		.grace_ns = MAX(settings->interval_ns, LEAST_GRACE_NS),
		.most_stride = sampling->event ? MOST_COUNTER_STRIDE
					       : LONGEST_PERIOD_NS / sampling_period(sampling),
		.has_wall_workers = sampling->mode == MODE_WALL,
		.has_stacks = !settings->session.filter.python_only,
	});
	apply_restraint(overhead);

	overhead->looked_at = clock_ns(CLOCK_MONOTONIC);
	overhead->next_look = overhead->looked_at + LOOK_EVERY_NS;
	overhead->own_ns = usage_cpu_ns();
	overhead->kernel = (struct kernel_cost){}; /* in case the sampler is a new one */
	take_kernel_cost(overhead, &(struct kernel_cost){});
}

static void announce(const struct overhead *overhead, struct restraint old, double share)
{
	struct restraint new = overhead->governor.restraint;
	const char *stacks = new.shed_stacks ? "native stacks are left out" : "";
	autofree char *fewer = new.stride > 1 ? xasprintf("%sone sample stands for %u",
							  *stacks ? ", and " : "", new.stride)
					      : xstrdup("");

	if (!is_restrained(new))
		log_info("brood's cost is within --max-overhead again, and it samples in full");
	else if (new.stride < old.stride)
		log_info("brood's cost has fallen. Now %s%s", stacks, fewer);
	else
		log_warning(
			"brood costs %.3g%% of all CPUs, and --max-overhead is %g%%. Until that falls, %s%s",
			100 * share, 100 * overhead->counts.limit, stacks, fewer);
}

static void look(struct overhead *overhead, uint64_t now, struct kernel_cost kernel)
{
	struct restraint old = overhead->governor.restraint;
	uint64_t elapsed = now - TAKE(overhead->looked_at, now);
	uint64_t kernel_ns = kernel.sampler_ns + kernel.hooks_ns;
	uint64_t own_ns = usage_cpu_ns() - overhead->own_ns;

	overhead->own_ns += own_ns;
	overhead->counts.kernel_ns += kernel_ns;
	if (overhead->counts.limit > 0 &&
	    governor_update(&overhead->governor, elapsed, own_ns, kernel)) {
		apply_restraint(overhead);
		announce(overhead, old,
			 (double)(own_ns + kernel_ns) / (double)elapsed / (double)overhead->cpus);
	}
	overhead->next_look =
		now +
		(governor_is_at_rest(&overhead->governor) ? RESTING_LOOK_EVERY_NS : LOOK_EVERY_NS);
}

uint64_t overhead_tick(struct overhead *overhead, uint64_t now)
{
	struct kernel_cost kernel;

	if (now < overhead->next_look)
		return overhead->next_look;
	/* If the kernel has no memory to answer with, the next look covers this time too. */
	if (take_kernel_cost(overhead, &kernel))
		look(overhead, now, kernel);
	else
		overhead->next_look = now + LOOK_EVERY_NS;
	return overhead->next_look;
}
