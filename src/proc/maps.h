/* A process's executable mappings. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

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

/* Visits each executable mapping in /proc/PID/maps. It can fail after some visits. */
int maps_read(pid_t tid, map_visitor *visit, void *context);

/* The path without the kernel's note that the file is deleted. */
char *map_entry_path(const struct map_entry *entry);

/* Maps the file for a moment, to see what the kernel calls it then. */
struct file_id maps_file_id(int fd);
