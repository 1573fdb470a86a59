#include "runtime/cpython/target.h"

#include "base/text.h"

#define MAX_INTERPRETERS 256
#define MAX_THREAD_STATES 65536
#define MAX_C_NAME 60

struct target *target_new(struct cpython_process *process, pid_t tid, uint64_t budget)
{
	struct target *target = xnew(struct target);

	target->process = process;
	target->layout = &process->build.layout;
	target->objects = &process->build.objects;
	memory_cache_init(&target->memory, tid, budget);
	return target;
}

/* In the kernel a target holds only pointers, so the interface has it constant. */
bool read_memory(const struct target *target, void *out, __u32 size, __u64 address)
{
	return memory_cache_read((struct memory_cache *)&target->memory, out, size, address);
}

bool out_of_budget(const struct target *target)
{
	return !target->memory.budget;
}

uint64_t read_narrow(struct target *target, uint64_t address, uint32_t size)
{
	uint64_t value = 0;

	read_memory(target, &value, size, address);
	return value;
}

char *read_c_name(struct target *target, uint64_t address)
{
	char name[MAX_C_NAME];
	size_t size = 0;

	while (size < sizeof(name) && (name[size] = (char)read_byte(target, address + size)))
		size++;
	return text_printable(name, size);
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

void read_thread_states(struct target *target, address_list *states)
{
	const struct cpython_layout *layout = target->layout;
	autoarray address_list interpreters = {};

	read_interpreters(target, &interpreters);
	array_each(interpreter, &interpreters)
		read_linked_list(target,
				 read_word(target, *interpreter + layout->interpreter_threads),
				 layout->thread_next, 0, MAX_THREAD_STATES, states);
}
