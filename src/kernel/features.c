#include "kernel/features.h"

#include <bpf/btf.h>

#include "base/alloc.h"

/* Each helper that a kernel implements leaves a type of its name, after `btf_`. */
static const struct feature {
	const char *name, *type;
	bool is_for_wall_mode;
} features[] = {
	{"bpf_task_pt_regs", "btf_bpf_task_pt_regs", false},
	{"bpf_loop", "btf_bpf_loop", false},
	{"BPF's dynamic pointers", "btf_bpf_ringbuf_reserve_dynptr", false},
	{"bpf_copy_from_user_task", "btf_bpf_copy_from_user_task", true},
	{"maple trees", "maple_tree", true},
};

char *features_missing(bool for_wall_mode)
{
	struct btf *types = btf__load_vmlinux_btf();
	char *missing = NULL;

	for (size_t i = 0; types && i < ARRAY_SIZE(features); i++) {
		const struct feature *feature = &features[i];

		if (feature->is_for_wall_mode == for_wall_mode &&
		    btf__find_by_name(types, feature->type) < 0)
			free(TAKE(missing, xasprintf("%s%s%s", missing ?: "", missing ? ", " : "",
						     feature->name)));
	}
	btf__free(types);
	return missing;
}
