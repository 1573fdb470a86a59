#include "process/container/storage.h"

#include <string.h>

#include "base/root.h"

#define MAX_SEEN 16

#define CONTAINERD_TASKS "containerd/io.containerd.runtime.v2.task"

static const struct storage usual[] = {
	{STORAGE_DOCKER, "/var/lib/docker/containers"},
	{STORAGE_BUNDLES, "/run/" CONTAINERD_TASKS "/k8s.io"},
	{STORAGE_BUNDLES, "/run/" CONTAINERD_TASKS "/default"},
	{STORAGE_BUNDLES, "/run/k3s/" CONTAINERD_TASKS "/k8s.io"},
	{STORAGE_USERDATA, "/run/containers/storage/overlay-containers"},
	{STORAGE_USERDATA, "/var/lib/containers/storage/overlay-containers"},
};

static void read_file(int folder, const char *id, const char *name,
		      void (*fill)(const json_t *, struct container *), struct container *container)
{
	autofree char *path = xasprintf("./%s/%s", id, name);
	cleanup(json_decrefp) json_t *content =
		container->name ? NULL : metadata_load(folder, path);

	fill(content, container);
}

static void read_folder(int root_fd, const struct storage *storage, struct container *container)
{
	autoclose int folder = root_find(root_fd, storage->path, O_DIRECTORY);

	if (folder < 0)
		return;
	switch (storage->kind) {
	case STORAGE_BUNDLES:
		read_file(folder, container->id, "config.json", metadata_from_bundle, container);
		break;
	case STORAGE_DOCKER:
		read_file(folder, container->id, "config.v2.json", metadata_from_docker, container);
		break;
	case STORAGE_USERDATA:
		read_file(folder, container->id, "userdata/config.json", metadata_from_bundle,
			  container);
		read_file(folder, ".", "containers.json", metadata_from_storage, container);
		break;
	}
}

void storages_clear(storage_list *seen)
{
	array_each(storage, seen)
		free(storage->path);
	array_free(seen);
}

void storages_read(storage_list *seen, int root_fd, const struct storage *storage,
		   struct container *container)
{
	if (container->name)
		return;
	read_folder(root_fd, storage, container);
	if (!container->name || seen->count == MAX_SEEN)
		return;
	array_each(known, seen)
		if (strcmp(known->path, storage->path) == 0)
			return;
	array_push(seen, (struct storage){storage->kind, xstrdup(storage->path)});
}

/* The usual ones first, since any user can bring about a folder that is seen. */
void storages_search(const storage_list *seen, int root_fd, struct container *container)
{
	for (size_t i = 0; i < ARRAY_SIZE(usual) + seen->count && !container->name; i++)
		read_folder(root_fd,
			    i < ARRAY_SIZE(usual) ? &usual[i] : &seen->items[i - ARRAY_SIZE(usual)],
			    container);
}
