/* The BPF frame walker as plain C, on a made-up process, feeding the daemon's table of code. */
#pragma once

#include <string.h>

#include "base/array.h"
#include "runtime/code.h"
#include "runtime/cpython/layout.h"
#include "runtimes/cpython/parts.h"
#include "unit/reads.h"

struct target {
	const uint8_t *memory; /* at MEMORY_START */
	size_t size;
	struct code_table *code;
};

bool __wrap_read_memory(const struct target *target, void *out, __u32 size, __u64 address)
{
	return read_mock(target->memory, target->size, out, size, address);
}

struct label_tables *label_tables(void)
{
	return NULL;
}

/* The table itself ignores what it has seen. */
int code_was_sent(__u64 id __attribute__((unused)))
{
	return false;
}

/* Room for one is enough for the one function. */
static struct {
	__u64 alias, id;
} noted;

int find_alias(__u64 alias, struct sent_code *ret)
{
	*ret = (struct sent_code){noted.id, NO_SITE};
	return alias == noted.alias;
}

int note_alias(__u64 alias, __u64 id)
{
	noted.alias = alias;
	noted.id = id;
	return 0;
}

bool send_code(const struct target *target, struct code_description *code, struct copy_space *space)
{
	return target->code && send_mock(target, target->code, code, space);
}

/* Fixed places in the made-up process. */
enum {
	HEAD = MEMORY_START,
	CODE_TYPE = MEMORY_START + 8,
	THREAD_ID = MEMORY_START + 64, /* the thread pointer, with thread-locals below it */
};

/* All that lasts from one walk to the next. */
struct sampled {
	struct python_thread thread;
	struct cpython_process_memo process;
	struct cpython_thread_memo memo;
	bool lacks_id;
};

static inline void walk_memory(const struct target *target, const struct cpython_layout *layout,
			       struct sampled *sampled)
{
	struct cpython python = {
		.interpreters = HEAD, .code_type = CODE_TYPE, .gil_size = 64, .layout = *layout};
	struct python_thread *thread = &sampled->thread;
	struct cpython_space space;

	memset(&space, 1, sizeof(space)); /* others use it between walks */
	thread->id = sampled->lacks_id ? 0 : THREAD_ID;
	thread->stack_pointer = MEMORY_START;
	thread->stack_size = target->size;
	thread->state = thread->flags = thread->frame_count = 0;
	reads.made = 0;
	cpython_walk(&(struct cpython_walk){target, &python, thread, &space}, &sampled->process,
		     &sampled->memo);
}

/* A process whose one thread is `depth` calls deep in one function, on its line 8. */
struct mock {
	const struct cpython_layout *layout;
	ARRAY(uint8_t) memory;
	uint64_t thread, root, leaf, code, name;
};

static inline void mock_clear(struct mock *mock)
{
	array_free(&mock->memory);
}

static inline uint64_t mock_allocate(struct mock *mock, size_t size)
{
	uint64_t address = MEMORY_START + mock->memory.count;

	array_reserve(&mock->memory, size);
	memset(mock->memory.items + mock->memory.count, 0, size);
	mock->memory.count += size;
	return address;
}

static inline void mock_write(struct mock *mock, uint64_t address, const void *bytes, size_t size)
{
	memcpy(mock->memory.items + (address - MEMORY_START), bytes, size);
}

static inline void mock_set(struct mock *mock, uint64_t object, uint16_t offset, uint64_t value)
{
	mock_write(mock, object + offset, &value, value >> 32 ? 8 : 4);
}

static inline uint64_t mock_bytes(struct mock *mock, const void *bytes, size_t size)
{
	uint64_t object = mock_allocate(mock, 96 + size / 8 * 8);

	mock_set(mock, object, mock->layout->bytes_size, size);
	mock_write(mock, object + mock->layout->bytes_data, bytes, size);
	return object;
}

static inline uint64_t mock_text(struct mock *mock, const char *text)
{
	const struct cpython_layout *layout = mock->layout;
	uint64_t object;

	if (!present(layout->str_length))
		return mock_bytes(mock, text, strlen(text));
	object = mock_allocate(mock, 96 + strlen(text) / 8 * 8);
	mock_set(mock, object, layout->str_length, strlen(text));
	mock_set(mock, object, layout->str_state, (1U | 8 | 16) << layout->str_kind_shift);
	mock_write(mock, object + layout->str_ascii_data, text, strlen(text));
	return object;
}

static inline void mock_code(struct mock *mock)
{
	static const uint8_t line_tables[][3] = {
		[CPYTHON_LINES_UNSIGNED] = {0, 1},
		[CPYTHON_LINES_SIGNED] = {0, 1},
		[CPYTHON_LINES_RANGES] = {8, 1},
		[CPYTHON_LINES_LOCATIONS] = {0xdb},
	};
	const struct cpython_layout *layout = mock->layout;
	uint64_t code = mock->code = mock_allocate(mock, CPYTHON_OBJECT_MAX);

	mock->name = mock_text(mock, "settle");
	mock_set(mock, code, layout->object_type, CODE_TYPE);
	mock_set(mock, code, layout->code_name, mock->name);
	mock_set(mock, code, layout->code_file, mock_text(mock, "ledger.py"));
	mock_set(mock, code, layout->code_lines,
		 mock_bytes(mock, line_tables[layout->code_line_format], 3));
	mock_set(mock, code, layout->code_first_line, 7);
}

/* Calls the function from C, and has it call itself. Returns what a thread state points to. */
static inline uint64_t mock_calls(struct mock *mock, size_t depth)
{
	const struct cpython_layout *layout = mock->layout;
	uint64_t cframe;

	mock->root = mock->leaf = 0;
	if (present(layout->frame_entry_owner)) {
		mock->leaf = mock_allocate(mock, layout->frame_size + 8);
		mock_set(mock, mock->leaf, layout->frame_owner, layout->frame_entry_owner);
	}
	for (size_t i = 0; i < depth; i++) {
		uint64_t frame = mock_allocate(mock, layout->frame_size + 8);

		mock_set(mock, frame, layout->frame_previous, mock->leaf);
		mock_set(mock, frame, layout->frame_code, mock->code);
		mock_set(mock, frame, layout->frame_instruction,
			 layout->frame_lasti_unit ? 2 : mock->code + layout->code_bytecode + 2);
		if (present(layout->frame_function))
			mock_set(mock, frame, layout->frame_function, mock->code);
		if (present(layout->frame_is_entry))
			mock_set(mock, frame, layout->frame_is_entry, i == 0);
		mock->root = mock->root ?: frame;
		mock->leaf = frame;
	}
	if (!present(layout->cframe_frame))
		return mock->leaf;
	cframe = mock_allocate(mock, 32);
	mock_set(mock, cframe, layout->cframe_frame, mock->leaf);
	return cframe;
}

static inline struct mock mock_process(const struct cpython_layout *layout, size_t depth)
{
	struct mock mock = {.layout = layout};
	uint64_t interpreter;

	mock_allocate(&mock, 64);
	/* Only as much of the interpreter as holds its two lists. */
	interpreter = mock_allocate(&mock, 16) - layout->interpreter_next;
	mock_allocate(&mock, layout->interpreter_threads - layout->interpreter_next);
	mock.thread = mock_allocate(&mock, CPYTHON_OBJECT_MAX);
	mock_set(&mock, HEAD, 0, interpreter);
	mock_set(&mock, interpreter, layout->interpreter_threads, mock.thread);
	mock_set(&mock, mock.thread, layout->thread_id, THREAD_ID);
	if (present(layout->thread_started))
		mock_set(&mock, mock.thread, layout->thread_started, 1);
	mock_code(&mock);
	mock_set(&mock, mock.thread, layout->thread_frame, mock_calls(&mock, depth));
	return mock;
}
