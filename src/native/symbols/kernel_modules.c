#include "native/symbols/kernel_modules.h"

#include <linux/bpf.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <xxhash.h>

#define MAX_PROGRAMS 65536
#define MAX_FUNCTIONS 256 /* in one program; the verifier's limit */

static void add(loaded_list *code, struct span span, const void *identity, size_t size)
{
	array_push(code, (struct loaded){span, XXH3_64bits_withSeed(identity, size, span.end) | 1});
}

/* A module may be rebuilt and come back at its old address. Its folder in /sys is new each time. */
static void add_module(loaded_list *code, struct span span, const char *name, int length)
{
	autofree char *folder = xasprintf("/sys/module/%.*s", length, name), *identity = NULL;
	struct stat status;

	identity = xasprintf("%s %ju", folder, stat(folder, &status) < 0 ? 0 : status.st_ino);
	add(code, span, identity, strlen(identity));
}

/* A line is `name size users dependents state address`. */
static void list_modules(loaded_list *code)
{
	FILE *file = fopen("/proc/modules", "re");
	autofree char *line = NULL;
	size_t capacity;

	if (!file)
		return;
	while (getline(&line, &capacity, file) > 0) {
		const char *size = strchr(line, ' '), *address = strstr(line, " 0x");
		uint64_t start = address ? strtoull(address, NULL, 16) : 0;

		if (start)
			add_module(code, (struct span){start, start + strtoull(size, NULL, 10)},
				   line, (int)(size - line));
	}
	fclose(file);
}

static int bpf(enum bpf_cmd command, union bpf_attr *attributes)
{
	return (int)syscall(SYS_bpf, command, attributes, sizeof(*attributes));
}

static void list_program(loaded_list *code, uint32_t id)
{
	uint64_t starts[MAX_FUNCTIONS] = {};
	uint32_t sizes[MAX_FUNCTIONS] = {};
	struct bpf_prog_info info = {
		.nr_jited_ksyms = MAX_FUNCTIONS,
		.jited_ksyms = (uintptr_t)starts,
		.nr_jited_func_lens = MAX_FUNCTIONS,
		.jited_func_lens = (uintptr_t)sizes,
	};
	autoclose int fd = -1;
	union bpf_attr request;

	/* The kernel wants zeros in all of the union, which no initializer promises. */
	memset(&request, 0, sizeof(request));
	request.prog_id = id;
	fd = bpf(BPF_PROG_GET_FD_BY_ID, &request);
	request.info.bpf_fd = fd;
	request.info.info_len = sizeof(info);
	request.info.info = (uintptr_t)&info;
	if (fd < 0 || bpf(BPF_OBJ_GET_INFO_BY_FD, &request) < 0)
		return;
	for (size_t i = 0; i < MAX_FUNCTIONS && starts[i]; i++)
		add(code, (struct span){starts[i], starts[i] + sizes[i]}, &id, sizeof(id));
}

loaded_list loaded_list_read(void)
{
	loaded_list code = {};
	union bpf_attr request;

	list_modules(&code);
	memset(&request, 0, sizeof(request));
	for (int i = 0; i < MAX_PROGRAMS && bpf(BPF_PROG_GET_NEXT_ID, &request) == 0; i++) {
		request.start_id = request.next_id;
		list_program(&code, request.next_id);
	}
	return code;
}

struct loaded loaded_at(const loaded_list *list, uint64_t address)
{
	struct loaded found = {};

	array_each(loaded, list)
		if (span_contains(loaded->span, address) && loaded->span.start >= found.span.start)
			found = *loaded;
	return found;
}
