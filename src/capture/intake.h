/* From a sample record to a sample in the current batch, with its stack and its labels. */
#pragma once

#include "capture/admission.h"
#include "capture/stack.h"
#include "capture/task_rounds.h"
#include "capture/wall.h"

/* The capture makes and frees these. */
struct intake {
	struct batch *batch;
	struct tracker *tracker;
	struct stack_builder *stacks;
	struct roster *roster;
	struct admission admission;
	struct wall *wall; /* NULL but for wall time */
	bool told_no_gil;
};

void intake_sample(struct intake *intake, const struct raw_sample *raw);
void intake_repeat(struct intake *intake, const struct repeat_record *record);

/* The way in for samples of asyncio tasks. */
struct task_sink intake_task_sink(struct intake *intake);
