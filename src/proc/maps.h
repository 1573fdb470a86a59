/* A process's mappings, and the files behind them. */
#pragma once

#include <sys/types.h>

#include "base/message.h"

/* A file as mappings name it. On overlayfs and btrfs, stat() names the same file differently. */
struct file_id {
	uint64_t device;
	uint64_t inode; /* 0 for anonymous memory */
};

struct map_entry {
	uint64_t start, end, offset;
	struct file_id file;
	uint64_t generation; /* tells apart the files that have had this inode; 0 if unknown */
	const char *path;    /* as the process knows it, with " (deleted)" if it is */
};

typedef void map_visitor(void *context, const struct map_entry *entry);

/* Visits each executable mapping in /proc/PID/maps, by way of a helper. */
int maps_read(pid_t tid, map_visitor *visit, void *context);

/* Visits each private mapping that can be written. For a helper. */
int maps_read_private(pid_t tid, map_visitor *visit, void *context);

void map_entry_add(struct message *to, const struct map_entry *entry);
bool map_entry_take(struct cursor *from, struct map_entry *entry);

/* The path without the kernel's note that the file is deleted. */
char *map_entry_path(const struct map_entry *entry);

/* Where the start of the entry's file is mapped, or 0. For a helper. */
uint64_t maps_file_start(pid_t tid, const struct map_entry *entry);

/*
 * Each opens the very file that was mapped, or fails. For a helper. The first needs a live process
 * but no name; the second looks for the entry's path under a root.
 */
int maps_open_mapped(pid_t tid, const struct map_entry *entry);
int maps_open_by_path(int root_fd, const struct map_entry *entry);
