#include "daemon/governor.h"

#include <sys/param.h>

#include "base/units.h"

/* The first profiles meet each file anew, and name its frames. That says nothing of later ones. */
#define WARM_UP_NS (2 * NS_PER_S)

#define LONGEST_STEP 4 /* by which the stride grows at once */

/* Easing off is a trial. Each that fails doubles the wait for the next. */
#define LEAST_PATIENCE_NS (2 * NS_PER_S)
#define MOST_PATIENCE_NS (300 * NS_PER_S)
#define TRIAL_NS (600 * NS_PER_S)

struct governor governor_new(struct governor_settings settings)
{
	return (struct governor){.settings = settings,
				 .restraint = NO_RESTRAINT,
				 .warm_up_ns = WARM_UP_NS,
				 .patience_ns = LEAST_PATIENCE_NS};
}

/* No restraint spares the hooks: in a storm of forks, fewer samples would only spoil the profile.
 */
static bool fewer_samples_help(const struct governor *governor, struct kernel_cost kernel)
{
	return governor->restraint.stride < governor->settings.most_stride &&
	       (governor->settings.has_wall_workers || kernel.sampler_ns >= kernel.hooks_ns / 2);
}

/* `excess` is the cost as a multiple of the limit. */
static bool tighten(struct governor *governor, struct kernel_cost kernel, double excess)
{
	struct restraint *restraint = &governor->restraint;
	uint32_t stride = restraint->stride * (excess > 2 ? LONGEST_STEP : 2);

	if (governor->settings.has_stacks && !restraint->shed_stacks)
		restraint->shed_stacks = true;
	else if (fewer_samples_help(governor, kernel))
		restraint->stride = MIN(stride, governor->settings.most_stride);
	else
		return false;

	if (governor->last_eased)
		governor->patience_ns = governor->changed_ns < TRIAL_NS
						? MIN(2 * governor->patience_ns, MOST_PATIENCE_NS)
						: LEAST_PATIENCE_NS;
	governor->last_eased = false;
	governor->debt_ns /= 2;
	governor->warm_up_ns = 0;
	return true;
}

static bool ease(struct governor *governor, double excess)
{
	struct restraint *restraint = &governor->restraint;

	if (!is_restrained(*restraint) ||
	    governor->clear_ns < (governor->last_eased ? LEAST_PATIENCE_NS : governor->patience_ns))
		return false;
	if (restraint->stride == 1)
		restraint->shed_stacks = false;
	restraint->stride =
		MAX(restraint->stride / (excess * LONGEST_STEP < 1 ? LONGEST_STEP : 2), 1);
	governor->last_eased = true;
	return true;
}

bool governor_update(struct governor *governor, uint64_t elapsed_ns, uint64_t own_ns,
		     struct kernel_cost kernel)
{
	uint64_t free_ns = MIN(own_ns, governor->warm_up_ns);
	double cost_ns = (double)(own_ns - free_ns + kernel.sampler_ns + kernel.hooks_ns);
	double allowed_ns = governor->settings.limit * (double)elapsed_ns;
	double most_debt_ns = governor->settings.limit * (double)governor->settings.grace_ns;
	double debt_ns = governor->debt_ns + cost_ns - allowed_ns;
	double excess = cost_ns / allowed_ns;
	bool changed;

	governor->warm_up_ns -= free_ns;
	governor->debt_ns = MIN(MAX(debt_ns, 0), most_debt_ns);
	governor->clear_ns = debt_ns > 0 ? 0 : governor->clear_ns + elapsed_ns;
	governor->changed_ns += elapsed_ns;
	changed =
		debt_ns > most_debt_ns ? tighten(governor, kernel, excess) : ease(governor, excess);
	if (changed)
		governor->clear_ns = governor->changed_ns = 0;
	return changed;
}

bool governor_is_at_rest(const struct governor *governor)
{
	return !is_restrained(governor->restraint) && governor->debt_ns <= 0;
}
