#include "native/symbols/kernel_modules.h"

#include <bpf/bpf.h>
#include <string.h>
#include <sys/stat.h>
#include <xxhash.h>

#define MAX_PROGRAMS 65536
#define MAX_FUNCTIONS 256 /* in one program; the verifier's limit */

static void add(module_list *code, struct span span, const void *identity, size_t size)
{
	array_push(code, (struct kernel_module){
				 span, XXH3_64bits_withSeed(identity, size, span.end) | 1});
}

/* A module may be rebuilt and come back at its old address. Its folder in /sys is new each time. */
static void add_module(module_list *code, struct span span, const char *name, int length)
{
	autofree char *folder = xasprintf("/sys/module/%.*s", length, name), *identity = NULL;
	struct stat status;

	identity = xasprintf("%s %ju", folder, stat(folder, &status) < 0 ? 0 : status.st_ino);
	add(code, span, identity, strlen(identity));
}

/* A line is `name size users dependents state address`. */
static void list_modules(module_list *code)
{
	cleanup(fclosep) FILE *file = fopen("/proc/modules", "re");
	autofree char *line = NULL;
	size_t capacity;

	while (file && getline(&line, &capacity, file) > 0) {
		const char *size = strchr(line, ' '), *address = strstr(line, " 0x");
		uint64_t start = address ? strtoull(address, NULL, 16) : 0;

		if (start)
			add_module(code, (struct span){start, start + strtoull(size, NULL, 10)},
				   line, (int)(size - line));
	}
}

static void list_program(module_list *code, uint32_t id)
{
	uint64_t starts[MAX_FUNCTIONS] = {};
	uint32_t sizes[MAX_FUNCTIONS] = {};
	struct bpf_prog_info info = {
		.nr_jited_ksyms = MAX_FUNCTIONS,
		.jited_ksyms = (uintptr_t)starts,
		.nr_jited_func_lens = MAX_FUNCTIONS,
		.jited_func_lens = (uintptr_t)sizes,
	};
	autoclose int fd = bpf_prog_get_fd_by_id(id);

	if (fd < 0 || bpf_obj_get_info_by_fd(fd, &info, &(uint32_t){sizeof(info)}) < 0)
		return;
	for (size_t i = 0; i < MAX_FUNCTIONS && starts[i]; i++)
		add(code, (struct span){starts[i], starts[i] + sizes[i]}, &id, sizeof(id));
}

module_list kernel_modules_read(void)
{
	module_list code = {};
	uint32_t id = 0;

	list_modules(&code);
	for (int i = 0; i < MAX_PROGRAMS && bpf_prog_get_next_id(id, &id) == 0; i++)
		list_program(&code, id);
	return code;
}

struct kernel_module kernel_module_at(const module_list *list, uint64_t address)
{
	struct kernel_module found = {};

	array_each(module, list)
		if (span_contains(module->span, address) && module->span.start >= found.span.start)
			found = *module;
	return found;
}
