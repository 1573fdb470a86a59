/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* How much of a thread's native stack goes into its sample. */
#include "arch/arch.h"
#include "core/sample.h"

#define MOST_ENTRY (8 << 20)   /* above the stack pointer, or it is on another stack */
#define ABOVE_ENTRY (16 << 10) /* what is copied of the callers of that */

struct entry_search {
	const struct python_frame *frames;
	__u32 entry;
};

/* How Go's runtime.g starts. A thread, in turn, starts with a pointer to one for its own stack. */
struct goroutine {
	__u64 low, high; /* of its stack, whose size is a power of two */
	__u64 unused[4];
	__u64 thread;
};

static bool read_goroutine(const struct target *target, struct goroutine *out, __u64 address)
{
	read_memory(target, out, sizeof(*out), address);
	return out->low < out->high && !((out->high - out->low) & (out->high - out->low - 1));
}

static bool runs_on(const struct goroutine *goroutine, __u64 sp)
{
	return goroutine->low < sp && sp < goroutine->high;
}

/*
 * Go's stacks lie in its heap. Foreign code may borrow the register that has the running goroutine,
 * and the thread-local variable is found only if it is the only one. 0 if this isn't Go.
 */
static __noinline __u64 go_stack_end(const struct target *target,
				     const struct sample_record *record, __u64 thread_pointer)
{
	struct goroutine goroutine;
	__u64 sp = record->registers.sp;

	if (!read_goroutine(target, &goroutine, goroutine_register(&record->registers)) &&
	    !read_goroutine(target, &goroutine,
			    read_word(target, goroutine_variable(thread_pointer))))
		return 0;
	if (!runs_on(&goroutine, sp) &&
	    !read_goroutine(target, &goroutine, read_word(target, goroutine.thread)))
		return 0;
	return runs_on(&goroutine, sp) ? goroutine.high : 0;
}

/* A thread's stack ends below its thread pointer, and so does that of a child that it forked. */
__u64 stack_size_from(struct task_struct *task, __u64 address)
{
	return at_most(task->mm->start_stack - address, thread_pointer(task) - address);
}

__u64 own_stack_end(struct task_struct *task)
{
	return task->pid == task->tgid ? task->mm->start_stack : thread_pointer(task);
}

static long seek_entry(__u32 index, struct entry_search *search)
{
	search->entry = search->frames[at_most(index, MAX_PYTHON_FRAMES - 1)].entry;
	if (search->entry == ENTRY_DELEGATING)
		search->entry = 0;
	return search->entry ? LOOP_BREAK : LOOP_CONTINUE;
}

/*
 * If the copy can't reach the innermost call of Python, mostly one function has a huge frame, as
 * a JIT's optimizer does. Unwinding needs only its ends.
 */
static __noinline __u32 choose_hole(const struct sample_space *space, __u64 size)
{
	struct entry_search search = {.frames = space->python.frames};

	if (space->record.flags & SAMPLE_NESTED)
		return 0;
	repeat(space->record.python_frames, seek_entry, &search);
	if (search.entry <= MAX_STACK_BYTES || search.entry >= at_most(size, MOST_ENTRY))
		return 0;
	return at_most(size, search.entry + ABOVE_ENTRY) - MAX_STACK_BYTES;
}

void measure_stack(const struct target *target, struct task_struct *task,
		   struct sample_space *space)
{
	struct sample_record *record = &space->record;
	__u64 start = record->registers.sp - RED_ZONE;
	__u64 size = stack_size_from(task, start);

	if (control.shed_stacks) {
		record->flags |= SAMPLE_STACK_CUT | SAMPLE_STACK_SHED | SAMPLE_OVERHEAD;
		return;
	}
	if (size > MAX_STACK_BYTES && !(record->flags & SAMPLE_INTERPRETER))
		size = at_most(size, go_stack_end(target, record, thread_pointer(task)) - start);
	if (size > MAX_STACK_BYTES)
		record->stack_hole = choose_hole(space, size);
	if (size - record->stack_hole > MAX_STACK_BYTES)
		record->flags |= SAMPLE_STACK_CUT;
	record->stack_bytes = at_most(size, MAX_STACK_BYTES);
}

void shed_stack_if_crowded(struct sample_record *record)
{
	if (!record->stack_bytes ||
	    bpf_ringbuf_query(&ring, BPF_RB_AVAIL_DATA) <= settings.crowded_bytes)
		return;
	record->flags |= SAMPLE_STACK_CUT | SAMPLE_STACK_SHED;
	record->stack_bytes = record->stack_hole = 0;
}
