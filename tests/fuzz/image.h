/*
 * Damaged memory as that of an interpreter. Random bytes would fail the first check of a type, so
 * each input is a list of changes to a copy of what the readers look at in a real process.
 */
#pragma once

#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/interner.h"
#include "proc/proc.h"
#include "runtime/runtime.h"

#define BLOCK_WORDS 128
#define MAX_CHANGES 16

struct block {
	uint64_t words[BLOCK_WORDS];
};

struct image {
	pid_t pid;
	uint64_t ident; /* of its main thread */
	int socket;
	struct instance instance;
	struct runtime_build build;
	uint64_t bias;
	struct message memo;	   /* see struct suspended_list */
	struct interner addresses; /* numbered like `blocks` */
	ARRAY(struct block) blocks;
	bool live;
};

struct change {
	uint8_t block, word;
	uint8_t how, after_reads; /* so that it can fall between two readings */
	uint8_t other_block, other_word;
};

/* What is being read. */
static struct damaged {
	struct image *image;
	const struct change *changes;
	size_t count, reads;
} damaged;

static ARRAY(struct image) images;

static inline void apply(const struct image *image, const struct change *change, uint64_t *words)
{
	uint32_t other = change->other_block % image->blocks.count;
	uint64_t *word = &words[change->word % BLOCK_WORDS];
	const uint64_t values[] = {
		0,
		UINT64_MAX >> change->other_word % 64,
		*word + (int8_t)change->other_word,
		*word ^ UINT64_C(1) << change->other_word % 64,
		words[change->other_word % BLOCK_WORDS],
		image->blocks.items[other].words[change->other_word % BLOCK_WORDS],
		*(const uint64_t *)interner_get(&image->addresses, other, NULL) +
			change->other_word % BLOCK_WORDS * sizeof(*word),
	};

	*word = values[change->how % ARRAY_SIZE(values)];
}

static inline int read_block(pid_t pid, uint64_t address, void *out)
{
	struct image *image = damaged.image;
	struct block block;
	uint32_t index;

	if (!interner_find(&image->addresses, &address, sizeof(address), &index)) {
		if (!image->live || proc_read_memory(pid, address, &block, sizeof(block)) < 0)
			return -EFAULT;
		index = interner_add(&image->addresses, &address, sizeof(address));
		array_push(&image->blocks, block);
	}
	block = image->blocks.items[index];
	for (size_t i = 0; i < damaged.count; i++)
		if (damaged.changes[i].block % image->blocks.count == index &&
		    damaged.changes[i].after_reads <= damaged.reads)
			apply(image, &damaged.changes[i], block.words);
	damaged.reads++;
	memcpy(out, &block, sizeof(block));
	return 0;
}

static inline int read_image(pid_t pid, uint64_t address, void *out, size_t size)
{
	int r = 0;

	assert(address % sizeof(struct block) == 0 && size % sizeof(struct block) == 0);
	for (size_t done = 0; done < size && r == 0; done += sizeof(struct block))
		r = read_block(pid, address + done, (char *)out + done);
	return r;
}

/* It is in the first mapped file that holds one, whose first mapping has its header. */
static inline void find_runtime(struct image *image)
{
	autofree char *path = xasprintf("/proc/%d/maps", image->pid);
	FILE *maps = fopen(path, "re");
	char line[PATH_MAX];

	while (!image->instance.runtime && fgets(line, sizeof(line), maps)) {
		cleanup(elf_file_unrefp) struct elf_file *file = NULL;
		autofree struct interpreter *interpreter = NULL;

		line[strcspn(line, "\n")] = '\0';
		if (strchr(line, '/') &&
		    elf_file_open(open(strchr(line, '/'), O_RDONLY | O_CLOEXEC), &file) == 0)
			interpreter = interpreter_identify(file);
		if (!interpreter || interpreter->problem)
			continue;
		image->instance.runtime = interpreter->runtime;
		image->build = interpreter->build;
		image->bias = strtoull(line, NULL, 16) - interpreter->build.header;
		interpreter->runtime->attach(&image->instance, interpreter, image->bias, NULL);
	}
	assert(image->instance.runtime);
	fclose(maps);
}

static inline char *in_test_beds(const char *path)
{
	return xasprintf("%s/%s", getenv("BROOD_TESTBEDS") ?: "/var/cache/brood-tests", path);
}

/* The script writes its thread's ident to descriptor 0, and ends when that closes. */
static inline struct image image_start(const char *python, const char *script, const char *argument)
{
	struct image image = {.live = true};
	int sockets[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) < 0)
		abort();
	image.pid = fork();
	if (!image.pid) {
		dup2(sockets[1], STDIN_FILENO);
		execl(python, python, "-S", "-c", script, argument, NULL);
		_exit(1);
	}
	close(sockets[1]);
	image.socket = sockets[0];
	if (read(image.socket, &image.ident, sizeof(image.ident)) != sizeof(image.ident))
		abort();
	find_runtime(&image);
	return image;
}

/* What is read from now on becomes the copy. */
static inline void image_copy_anew(struct image *image)
{
	interner_clear(&image->addresses);
	image->blocks.count = 0;
	damaged = (struct damaged){.image = image};
}

static inline void image_keep(struct image *image)
{
	close(image->socket);
	waitpid(image->pid, NULL, 0);
	image->live = false;
	array_push(&images, *image);
}

/* Makes the input what is being read. False if it is none. */
static inline bool damage(const uint8_t *data, size_t size)
{
	if (!size || size > MAX_CHANGES * sizeof(struct change))
		return false;
	damaged = (struct damaged){
		.image = &images.items[data[0] % images.count],
		.changes = (const struct change *)(data + 1),
		.count = (size - 1) / sizeof(struct change),
	};
	return true;
}

/* Each stack has at least a marker for itself, and for each that waits for it. */
static inline void check_stacks(const struct suspended_list *list)
{
	cleanup(profile_freep) struct profile *profile = profile_new(&(struct profile_info){});
	cleanup(code_table_freep) struct code_table *code = code_table_new();
	autoarray frame_list frames = suspended_list_frames(list, code, profile);

	for (size_t leaf = 0; leaf < list->stacks.count; leaf++) {
		size_t chain = 0;
		stack_id stack;

		for (size_t at = leaf; at != NO_WAITER; at = list->stacks.items[at].waiter) {
			chain++;
			assert(chain <= list->stacks.count);
		}
		suspended_stack_build(list, &frames, leaf, profile, &stack);
		assert(profile_stack(profile, stack).depth >= chain);
	}
}

/* The system's, and then those of the test beds that are there. */
static inline void with_each_python(const char *const *beds, size_t count,
				    void (*copy)(const char *python))
{
	copy("/usr/bin/python3");
	for (size_t i = 0; i < count; i++) {
		autofree char *python = in_test_beds(beds[i]);

		if (access(python, X_OK) == 0)
			copy(python);
	}
}
