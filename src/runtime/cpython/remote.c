#include "runtime/cpython/remote.h"

#include <string.h>
#include <sys/param.h>

#include "proc/proc.h"

/* A system call costs more than copying a line, and a line never reaches into another page. */
#define LINE_SIZE 1024
#define LINE_COUNT 61
#define NOTE_COUNT 127

/* The kernel maps nothing below this, so a field of a null pointer needs no system call. */
#define LOWEST_ADDRESS 4096

struct remote_cache {
	struct remote_memory memory;
	uint64_t budget;
	uint64_t line_starts[LINE_COUNT]; /* 0 for none */
	uint8_t (*lines)[LINE_SIZE];

	uint64_t noted_types[NOTE_COUNT];
	uint8_t notes[NOTE_COUNT];
};

int remote_read_process(void *tid, uint64_t address, void *out, size_t size)
{
	return proc_read_memory(*(const pid_t *)tid, address, out, size);
}

bool cpython_process_init(struct cpython_process *runtime, const struct interpreter *interpreter,
			  uint64_t bias)
{
	*runtime = (struct cpython_process){
		.build = object_build_find(interpreter),
		.core = interpreter->implementation.cpython.layout,
		.interpreters = bias + interpreter->implementation.cpython.interpreters,
	};
	return runtime->build;
}

/* _Py_DebugOffsets is the start of the runtime's state. */
static struct object_layout with_published(struct remote *remote, const struct object_build *build)
{
	uint64_t offsets = remote->runtime->interpreters - remote->core->runtime_interpreters;
	union object_fields layout = {build->layout}, published = {build->published};

	for (size_t i = 0; i < OBJECT_FIELD_COUNT; i++)
		if (published.all[i])
			layout.all[i] = (uint16_t)remote_word(remote, offsets + published.all[i]);
	return layout.named;
}

struct remote *remote_new(struct cpython_process *runtime, const struct remote_memory *memory,
			  uint64_t budget)
{
	struct remote *remote = xnew(struct remote);

	remote->cache = xnew(struct remote_cache);
	remote->cache->memory = *memory;
	remote->cache->budget = budget;
	remote->cache->lines = xreallocarray(NULL, LINE_COUNT, LINE_SIZE);
	remote->runtime = runtime;
	remote->core = &runtime->core;
	remote->layout = with_published(remote, runtime->build);
	return remote;
}

void remote_free(struct remote *remote)
{
	if (!remote)
		return;
	free(remote->cache->lines);
	free(remote->cache);
	free(remote);
}

void remote_refresh(struct remote *remote)
{
	memset(remote->cache->line_starts, 0, sizeof(remote->cache->line_starts));
}

bool remote_exhausted(const struct remote *remote)
{
	return !remote->cache->budget;
}

static const uint8_t *fetch_line(struct remote_cache *cache, uint64_t start)
{
	size_t slot = start / LINE_SIZE % LINE_COUNT;

	if (start < LOWEST_ADDRESS)
		return NULL;
	if (cache->line_starts[slot] != start) {
		cache->line_starts[slot] = 0;
		if (cache->memory.read(cache->memory.context, start, cache->lines[slot],
				       LINE_SIZE) < 0)
			return NULL;
		cache->line_starts[slot] = start;
	}
	return cache->lines[slot];
}

bool remote_read(struct remote *remote, uint64_t address, void *out, size_t size)
{
	struct remote_cache *cache = remote->cache;

	cache->budget -= MIN(cache->budget, howmany(size, sizeof(uint64_t)));
	for (size_t done = 0, part; done < size; done += part) {
		size_t within = (address + done) % LINE_SIZE;
		const uint8_t *line =
			cache->budget ? fetch_line(cache, address + done - within) : NULL;

		if (!line) {
			memset(out, 0, size);
			remote->failures++;
			return false;
		}
		part = MIN(size - done, LINE_SIZE - within);
		memcpy((uint8_t *)out + done, line + within, part);
	}
	return true;
}

uint64_t remote_word(struct remote *remote, uint64_t address)
{
	uint64_t value = 0;

	remote_read(remote, address, &value, sizeof(value));
	return value;
}

uint32_t remote_u32(struct remote *remote, uint64_t address)
{
	uint32_t value = 0;

	remote_read(remote, address, &value, sizeof(value));
	return value;
}

uint8_t remote_byte(struct remote *remote, uint64_t address)
{
	uint8_t value = 0;

	remote_read(remote, address, &value, sizeof(value));
	return value;
}

uint64_t remote_reference(struct remote *remote, uint64_t address)
{
	return remote_word(remote, address) & ~UINT64_C(3);
}

uint8_t *remote_type_note(struct remote *remote, uint64_t type)
{
	struct remote_cache *cache = remote->cache;
	size_t slot = type % NOTE_COUNT;

	if (cache->noted_types[slot] != type) {
		cache->noted_types[slot] = type;
		cache->notes[slot] = 0;
	}
	return &cache->notes[slot];
}

size_t remote_interpreters(struct remote *remote, uint64_t states[static MAX_INTERPRETERS])
{
	uint64_t state = remote_word(remote, remote->runtime->interpreters);
	size_t count = 0;

	while (state && count < MAX_INTERPRETERS) {
		states[count++] = state;
		state = remote_word(remote, state + remote->core->interpreter_next);
	}
	return count;
}
