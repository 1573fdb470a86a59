#include "kernel/fifo_map.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <string.h>

void fifo_map_clear(struct fifo_map *map)
{
	array_free(&map->keys);
}

static void evict_oldest(struct fifo_map *map)
{
	uint64_t *keys = map->keys.items;

	bpf_map_delete_elem(map->fd, &keys[0]);
	memmove(keys, keys + 1, --map->keys.count * sizeof(*keys));
}

int fifo_map_add(struct fifo_map *map, uint64_t key, const void *value)
{
	int r = bpf_map_update_elem(map->fd, &key, value, BPF_NOEXIST);

	if (r == -E2BIG && map->keys.count) {
		evict_oldest(map);
		r = bpf_map_update_elem(map->fd, &key, value, BPF_NOEXIST);
	}
	if (r == 0)
		array_push(&map->keys, key);
	return r;
}

int fifo_map_set(struct fifo_map *map, uint64_t key, const void *value)
{
	int r = fifo_map_add(map, key, value);

	return r == -EEXIST ? bpf_map_update_elem(map->fd, &key, value, BPF_EXIST) : r;
}
