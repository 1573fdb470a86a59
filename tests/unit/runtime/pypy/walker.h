/* PyPy's frame walker as plain C, on a made-up process, feeding the daemon's table of code. */
#pragma once

#include <string.h>

#include "base/array.h"
#include "runtime/code.h"
#include "runtimes/pypy/parts.h"
#include "unit/reads.h"

#define THREAD_ID 0x7777
#define CODE_BYTES 48
#define TRACE_BYTES 1024
#define STUB_BYTES 480

struct target {
	ARRAY(uint8_t) memory; /* at MEMORY_START */
	struct code_table *code;
	struct pypy pypy;
	struct pypy_index *index;

	uint64_t thread, slots, free_slot, last_id, last_link;
	uint64_t stack_end, stack_pointer, instruction_pointer;

	struct pypy_space *space;
	struct python_thread *sampled;
	struct pypy_thread_memo memo;
	bool was_new; /* to the last walk, whose flags are left without that */
};

bool __wrap_read_memory(const struct target *target, void *out, __u32 size, __u64 address)
{
	return read_mock(target->memory.items, target->memory.count, out, size, address);
}

struct pypy_index *pypy_index_for(const struct target *target)
{
	return target->index;
}

static struct code_table *sent; /* of the mock that is being walked */

int code_was_sent(__u64 id)
{
	return code_table_has(sent, id);
}

bool send_code(const struct target *target, struct code_description *code, struct copy_space *space)
{
	return send_mock(target, target->code, code, space);
}

static inline uint64_t allocate(struct target *mock, size_t size)
{
	uint64_t address = MEMORY_START + mock->memory.count;

	size = (size + 15) & ~(size_t)15;
	array_reserve(&mock->memory, size);
	memset(mock->memory.items + mock->memory.count, 0, size);
	mock->memory.count += size;
	return address;
}

static inline void put_bytes(struct target *mock, uint64_t address, const void *bytes, size_t size)
{
	memcpy(mock->memory.items + (address - MEMORY_START), bytes, size);
}

static inline void put(struct target *mock, uint64_t address, uint64_t word)
{
	put_bytes(mock, address, &word, sizeof(word));
}

#define put_code(mock, address, literal) put_bytes(mock, address, literal, sizeof(literal) - 1)

/* One thread that runs nothing yet, and a registry with this many free slots. */
static inline struct target mock_pypy(size_t slots, size_t stack_bytes)
{
	struct target mock = {
		.code = code_table_new(),
		.index = xnew(struct pypy_index),
		.space = xnew(struct pypy_space),
		.sampled = xnew(struct python_thread),
		.pypy = {.code_type = 0x111,
			 .string_type = 0x222,
			 .thread_id = 32,
			 .thread_stack = 40,
			 .registry_slots = 8,
			 .registry_free = 16,
			 .code_name = 8,
			 .code_file = 16,
			 .code_first_line = 24,
			 .code_id = 32,
			 .code_flags = 40,
			 .code_hidden = 47},
		.free_slot = slots,
	};
	struct pypy *pypy = &mock.pypy;

	pypy->header = pypy->threads = allocate(&mock, 32);
	pypy->gil = allocate(&mock, 8);
	pypy->codemap = mock.last_link = allocate(&mock, 80);
	pypy->registry = allocate(&mock, 24);
	pypy->end = mock.thread = allocate(&mock, 48);
	put(&mock, pypy->threads + RPYTHON_THREAD_NEXT, mock.thread);
	put(&mock, mock.thread, RPYTHON_THREAD_READY);
	put(&mock, mock.thread + RPYTHON_THREAD_NEXT, pypy->threads);
	put(&mock, mock.thread + pypy->thread_id, THREAD_ID);

	mock.slots = allocate(&mock, RPYTHON_ARRAY_ITEMS + slots * WORD_BYTES);
	put(&mock, mock.slots + RPYTHON_ARRAY_LENGTH, slots);
	put(&mock, pypy->registry + pypy->registry_slots, mock.slots);
	mock.stack_end = mock.stack_pointer = allocate(&mock, stack_bytes) + stack_bytes;
	return mock;
}

static inline void mock_clear(struct target *mock)
{
	array_free(&mock->memory);
	code_table_free(mock->code);
	free(mock->index);
	free(mock->space);
	free(mock->sampled);
}

static inline uint64_t add_string(struct target *mock, const char *text)
{
	uint64_t string = allocate(mock, RPYTHON_STRING_BYTES + strlen(text));

	put(mock, string, mock->pypy.string_type);
	put(mock, string + RPYTHON_STRING_LENGTH, strlen(text));
	put_bytes(mock, string + RPYTHON_STRING_BYTES, text, strlen(text));
	return string;
}

struct function {
	uint64_t id, code;
};

static inline struct function add_function(struct target *mock, const char *name)
{
	const struct pypy *pypy = &mock->pypy;
	uint64_t code = allocate(mock, CODE_BYTES), weak = allocate(mock, 16);

	put(mock, code, pypy->code_type);
	put(mock, code + pypy->code_name, add_string(mock, name));
	put(mock, code + pypy->code_file, add_string(mock, "ledger.py"));
	put(mock, code + pypy->code_first_line, 7);
	put(mock, code + pypy->code_id, mock->last_id += PYPY_ID_STEP);
	put(mock, weak + RPYTHON_WEAK_TARGET, code);
	put(mock, mock->slots + RPYTHON_ARRAY_ITEMS + --mock->free_slot * WORD_BYTES, weak);
	return (struct function){mock->last_id, code};
}

/* The ranges are in order, and their `after_callees` is worked out here. */
static inline uint64_t add_trace(struct target *mock, size_t size, const struct range *ranges,
				 size_t count)
{
	uint64_t start = allocate(mock, size), list = allocate(mock, count * sizeof(*ranges));
	uint64_t link = allocate(mock, 96), data = link + 80;

	for (size_t i = 0; i < count; i++) {
		struct range range = ranges[i];
		size_t after = i + 1;

		while (after < count && ranges[after].start < range.end)
			after++;
		range.after_callees = after * RANGE_WORDS;
		put_bytes(mock, list + i * sizeof(range), &range, sizeof(range));
	}
	put(mock, link, start);
	put(mock, link + SKIP_LIST_DATA, data);
	put(mock, data, size | count * RANGE_WORDS << 32);
	put(mock, data + 8, list);
	put(mock, TAKE(mock->last_link, link) + SKIP_LIST_LINKS, link);
	return start;
}

#define RANGE(function, from, to)                                 \
	{                                                         \
		.id = (function).id, .start = (from), .end = (to) \
	}
#define TRACE(mock, ...)                                            \
	add_trace(mock, TRACE_BYTES, (struct range[]){__VA_ARGS__}, \
		  sizeof((struct range[]){__VA_ARGS__}) / sizeof(struct range))

static inline uint64_t add_stub(struct target *mock, struct function callee)
{
	uint64_t stub = add_trace(mock, STUB_BYTES, &(struct range){.end = STUB_BYTES}, 1);

	put(mock, stub, callee.code);
	return stub;
}

static inline void push_node(struct target *mock, uint64_t node, uint64_t kind, uint64_t value)
{
	uint64_t head = mock->thread + mock->pypy.thread_stack;

	put_bytes(mock, node, &(struct pypy_node){read_word(mock, head), value, kind},
		  sizeof(struct pypy_node));
	put(mock, head, node);
}

/* The innermost trace makes a call, which returns to where it has come to. */
static inline void call_out(struct target *mock, size_t c_frame_bytes)
{
	put(mock, mock->stack_pointer - 8, TAKE(mock->instruction_pointer, 0));
	mock->stack_pointer -= c_frame_bytes;
}

static inline void interpret(struct target *mock, struct function function)
{
	call_out(mock, 16);
	push_node(mock, allocate(mock, sizeof(struct pypy_node)), NODE_INTERPRETED, function.id);
}

static inline void run_trace(struct target *mock, uint64_t pc)
{
	call_out(mock, trace_frame_bytes());
	push_node(mock, mock->stack_pointer + 152, NODE_COMPILED, mock->stack_pointer);
	mock->instruction_pointer = pc;
}

static inline void walk_mock(struct target *mock)
{
	struct python_thread *thread = mock->sampled;

	memset(mock->space, 1, sizeof(*mock->space)); /* others use it between walks */
	thread->id = THREAD_ID;
	thread->stack_pointer = mock->stack_pointer;
	thread->instruction_pointer = mock->instruction_pointer;
	thread->wants_gil = true;
	thread->flags = thread->frame_count = 0;
	sent = mock->code;
	reads.made = 0;
	pypy_walk(&(struct pypy_walk){mock, &mock->pypy, thread, mock->space}, &mock->memo);
	mock->was_new = thread->flags & SAMPLE_NEW_THREAD;
	thread->flags &= ~SAMPLE_NEW_THREAD;
}
