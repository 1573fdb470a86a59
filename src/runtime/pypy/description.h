/* A code record that is made here rather than in the kernel. */
#pragma once

#include "base/message.h"
#include "elf/file.h"
#include "pypy.h"

/*
 * Fills an empty message with a RECORD_CODE for the code object at this address, unless that can't
 * be read. With an `id` of 0 it gets a hash of all the rest, which holds for any process.
 */
bool pypy_describe_code(const struct process_memory *memory, const struct pypy *pypy, uint64_t code,
			uint64_t id, struct message *to);
