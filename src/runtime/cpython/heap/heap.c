#include "runtime/cpython/heap/heap.h"

#include <fcntl.h>
#include <sys/param.h>

#include "proc/proc.h"
#include "runtime/cpython/heap/holders.h"
#include "runtime/cpython/heap/objects.h"

static void target_close(struct target *target)
{
	closep(&target->memory.file);
	free(target);
}

DEFINE_CLEANUP(struct target *, target_close);

/* By its file, or reading all of a forked worker's heap would make that worker grow by as much. */
static struct target *target_open(struct cpython_process *process, pid_t tid, uint64_t budget,
				  struct tally *tally)
{
	cleanup(target_closep) struct target *target = target_new(process, tid, budget);

	target->memory.file = proc_open(tid, "mem", O_RDONLY);
	if (!present(process->build.heap.collector_head))
		tally->refusal = "brood heap needs CPython 3.8 or later";
	else if (target->memory.file < 0)
		tally->refusal = "its memory can't be opened. Run brood with sudo";
	return tally->refusal ? NULL : TAKE_PTR(target);
}

void heap_count_objects(struct cpython_process *process, pid_t tid, struct tally *tally)
{
	cleanup(target_closep) struct target *target =
		target_open(process, tid, OBJECTS_BUDGET, tally);
	autoarray span_list memory = {};

	if (!target)
		return;
	if (resident_spans(tid, MAX_HEAP_BYTES, &memory) < 0) {
		uint64_t left = proc_status_bytes(tid, "RssAnon:");

		array_each(span, &memory)
			left -= MIN(left, span->end - span->start);
		tally->losses[HEAP_LOSS_UNREAD] = left;
	}
	tally->losses[HEAP_LOSS_SWAPPED] = proc_status_bytes(tid, "VmSwap:");
	objects_count(target, &memory, tally);
	if (!tally->refusal && !tally->rows.count)
		tally->refusal = "none of its objects is in resident anonymous memory";
}

void heap_measure_holders(struct cpython_process *process, pid_t tid, struct tally *tally)
{
	cleanup(target_closep) struct target *target =
		target_open(process, tid, HOLDERS_BUDGET, tally);
	autofree struct kept_pages *pages = xnew(struct kept_pages);

	if (!target)
		return;
	target->memory.pages = pages;
	holders_measure(target, tally);
}
