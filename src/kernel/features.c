#include "kernel/features.h"

#include <bpf/btf.h>

#include "base/alloc.h"

/* Each helper that a kernel implements leaves a type of its name, after `btf_`. */
static const struct {
	const char *name, *type;
} needed[] = {
	{"bpf_task_pt_regs", "btf_bpf_task_pt_regs"},
	{"bpf_loop", "btf_bpf_loop"},
	{"BPF's dynamic pointers", "btf_bpf_ringbuf_reserve_dynptr"},
};

static bool lacks_type(const char *name)
{
	struct btf *types = btf__load_vmlinux_btf();
	bool lacks = types && btf__find_by_name(types, name) < 0;

	btf__free(types);
	return lacks;
}

char *features_missing(void)
{
	char *missing = NULL;

	for (size_t i = 0; i < ARRAY_SIZE(needed); i++)
		if (lacks_type(needed[i].type))
			free(TAKE(missing, xasprintf("%s%s%s", missing ?: "", missing ? ", " : "",
						     needed[i].name)));
	return missing;
}

bool features_lack_maple_trees(void)
{
	return lacks_type("maple_tree");
}
