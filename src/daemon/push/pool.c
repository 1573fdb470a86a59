#include "daemon/push/pool.h"

void pool_clear(struct pool *pool)
{
	array_free_deep(&pool->blocks);
}

void *pool_keep(struct pool *pool, void *block)
{
	array_push(&pool->blocks, block);
	return block;
}

void *pool_message(struct pool *pool, const ProtobufCMessageDescriptor *descriptor)
{
	void *message = pool_keep(pool, xmalloc(descriptor->sizeof_message));

	protobuf_c_message_init(descriptor, message);
	return message;
}

struct bytes message_pack(const ProtobufCMessage *message)
{
	size_t size = protobuf_c_message_get_packed_size(message);
	struct bytes bytes = {xmalloc(size), size};

	protobuf_c_message_pack(message, (uint8_t *)bytes.data);
	return bytes;
}
