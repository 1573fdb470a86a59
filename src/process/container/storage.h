/* The folders where engines keep their containers: the usual ones, and any that have been seen. */
#pragma once

#include "base/array.h"
#include "process/container/metadata.h"

enum storage_kind {
	STORAGE_BUNDLES,  /* containerd's, with ID/config.json */
	STORAGE_DOCKER,	  /* with ID/config.v2.json */
	STORAGE_USERDATA, /* Podman's and CRI-O's: ID/userdata/config.json, containers.json */
};

struct storage {
	enum storage_kind kind;
	char *path;
};

/* A zeroed one is empty. */
typedef ARRAY(struct storage) storage_list;

void storages_clear(storage_list *seen);

/* Names the container, whose ID is known, from one folder. If that works, the folder is noted. */
void storages_read(storage_list *seen, int root_fd, const struct storage *storage,
		   struct container *container);

/* The same from all folders. */
void storages_search(const storage_list *seen, int root_fd, struct container *container);
