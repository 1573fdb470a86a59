/* --fail-if-grew: the verdict on a comparison's total. */
#pragma once

#include "profile/profile.h"

struct gate {
	bool is_set;
	double percent; /* by which the total may grow */
};

#define GATE_FAILED 1

/* Logs the verdict. GATE_FAILED, 0, or a negative errno if there is nothing to judge. */
int gate_judge(struct gate gate, const struct profile *comparison);
