/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* RPython's objects, which leave their new address behind when the collector moves them. */
#include "runtimes/pypy/parts.h"

__u64 open_object(const struct pypy_walk *walk, __u64 object)
{
	struct object_head *head = &walk->space->head;

	head->type = 0;
	if (!is_address(object))
		return 0;
	read_memory(walk->target, head, sizeof(*head), object);
	if (head->type == RPYTHON_MOVED) {
		object = head->first;
		read_memory(walk->target, head, sizeof(*head), object);
	}
	return object;
}

bool is_open(const struct pypy_walk *walk, __u32 type)
{
	return type && walk->space->head.type == type;
}

__u64 find_object(const struct pypy_walk *walk, __u64 object, __u32 type)
{
	object = open_object(walk, object);
	return is_open(walk, type) ? object : 0;
}
