/* Memory for a tree of protobuf messages, which is all freed at once. */
#pragma once

#include <protobuf-c/protobuf-c.h>

#include "base/array.h"
#include "base/atomic_file.h"

/* A zeroed one is empty. */
struct pool {
	ARRAY(void *) blocks;
};

void pool_clear(struct pool *pool);

/* Takes over memory from malloc(), and returns it. */
void *pool_keep(struct pool *pool, void *block);

/* A message with its defaults. */
void *pool_message(struct pool *pool, const ProtobufCMessageDescriptor *descriptor);

/* Gives an empty repeated field room for `most` elements, and appends one. */
#define REPEATED_RESERVE(pool, message, field, most) \
	((message)->field = pool_keep(pool, xcalloc(most, sizeof(*(message)->field))))
#define REPEATED_ADD(message, field, element) ((message)->field[(message)->n_##field++] = (element))

/* Makes it hold just one. */
#define REPEATED_SET(pool, message, field, element) \
	(REPEATED_RESERVE(pool, message, field, 1), REPEATED_ADD(message, field, element))

/* The message as it is sent, in new memory. */
struct bytes message_pack(const ProtobufCMessage *message);
