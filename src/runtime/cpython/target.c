#include "runtime/cpython/target.h"

#include <string.h>
#include <sys/param.h>

#include "proc/proc.h"

#define MAX_INTERPRETERS 256
#define SMALL_READ 64 /* bytes; a longer one counts as several */

/* The kernel maps nothing below this, so a field of a null pointer needs no system call. */
#define LOWEST_ADDRESS 4096

struct target *target_new(struct cpython_process *process, pid_t tid, uint64_t budget)
{
	struct target *target = xmalloc(sizeof(*target) + TARGET_LINES * sizeof(*target->lines));

	*target = (struct target){
		.process = process,
		.layout = &process->build.layout,
		.objects = &process->build.objects,
		.read = proc_read_memory,
		.tid = tid,
		.budget = budget,
	};
	return target;
}

void target_refresh(struct target *target)
{
	memset(target->line_starts, 0, sizeof(target->line_starts));
}

static const uint8_t *fetch_line(struct target *target, uint64_t start)
{
	size_t slot = start / TARGET_LINE_SIZE % TARGET_LINES;

	if (start < LOWEST_ADDRESS || out_of_budget(target))
		return NULL;
	if (target->line_starts[slot] != start) {
		target->line_starts[slot] = 0;
		if (target->read(target->tid, start, target->lines[slot], TARGET_LINE_SIZE) < 0)
			return NULL;
		target->line_starts[slot] = start;
	}
	return target->lines[slot];
}

/* In the kernel a target holds only pointers, so the interface has it constant. */
bool read_memory(const struct target *constant, void *out, __u32 size, __u64 address)
{
	struct target *target = (struct target *)constant;

	target->budget -= MIN(target->budget, howmany(size, SMALL_READ));
	for (size_t done = 0, part; done < size; done += part) {
		size_t within = (address + done) % TARGET_LINE_SIZE;
		const uint8_t *line = fetch_line(target, address + done - within);

		if (!line) {
			memset(out, 0, size);
			target->failures++;
			return false;
		}
		part = MIN(size - done, TARGET_LINE_SIZE - within);
		memcpy((uint8_t *)out + done, line + within, part);
	}
	return true;
}

bool out_of_budget(const struct target *target)
{
	return !target->budget;
}

uint64_t read_narrow(struct target *target, uint64_t address, uint32_t size)
{
	uint64_t value = 0;

	read_memory(target, &value, size, address);
	return value;
}

uint64_t read_reference(struct target *target, uint64_t address)
{
	return read_word(target, address) & ~REFERENCE_TAGS;
}

uint64_t read_linked_list(struct target *target, uint64_t node, uint16_t next, uint64_t end,
			  size_t most, address_list *nodes)
{
	for (; node && node != end && nodes->count < most; node = read_word(target, node + next))
		array_push(nodes, node);
	return node;
}

void read_interpreters(struct target *target, address_list *states)
{
	const struct cpython_process *process = target->process;
	uint64_t runtime = process->runtime_slot ? read_word(target, process->runtime_slot) : 0;
	uint64_t head = process->interpreters + (runtime ? runtime - process->runtime : 0);

	read_linked_list(target, read_word(target, head), target->layout->interpreter_next, 0,
			 MAX_INTERPRETERS, states);
}
