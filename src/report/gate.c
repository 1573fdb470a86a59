#include "report/gate.h"

#include <errno.h>

#include "base/log.h"
#include "output/display.h"
#include "output/noise.h"

int gate_judge(struct gate gate, const struct profile *comparison)
{
	uint64_t before = profile_total_base(comparison), now = profile_total_weight(comparison);
	uint64_t noise = noise_of_total(comparison);
	double growth = (double)now - (double)before, allowed = (double)before * gate.percent / 100;
	autofree char *change = display_change(comparison, before, now);
	autofree char *from = display_weight(comparison, before);
	autofree char *noise_text = display_weight(comparison, noise);
	autofree char *share = xasprintf(" (%+.1f%%)", display_share(now, before) - 100);
	autofree char *facts = xasprintf(
		"the total changed by %s%s from %s; %g%% is allowed, and sampling noise is up to %s",
		change, before ? share : "", from, gate.percent, noise_text);

	/* Or a gate on a function that has been renamed would pass for ever. */
	if (!now)
		return log_failure(
			-ENODATA,
			"--fail-if-grew has nothing to judge: %s sample that passes the filters",
			before ? "the new side has no" : "neither side has a");
	if (growth > allowed && growth > (double)noise)
		return log_failure(GATE_FAILED, "--fail-if-grew: %s", facts);

	log_info("passed --fail-if-grew: %s", facts);
	if ((double)noise > allowed && gate.percent > 0)
		log_warning("sampling noise could hide a growth of %g%%. %s", gate.percent,
			    measure_is_level(&profile_info(comparison)->measure)
				    ? "Give the program more data"
				    : "Record for longer, or with a higher -F");
	return 0;
}
