/* What `brood heap` asks of a process. For a helper. */
#pragma once

#include "runtime/cpython/target.h"
#include "runtime/tally.h"

void heap_count_objects(struct cpython_process *process, pid_t tid, struct tally *tally);
void heap_measure_holders(struct cpython_process *process, pid_t tid, struct tally *tally);
