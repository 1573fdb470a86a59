/* Telling a sample's phase from what the kernel saw, and from its native frames. */
#pragma once

#include "profile/phase.h"
#include "runtime/placement.h"

/* `flags` are the sample's. Without SAMPLE_MAY_BE_ASIDE it need have no native frames. */
enum phase phase_of_sample(uint32_t flags, const struct thread_stacks *stacks);
