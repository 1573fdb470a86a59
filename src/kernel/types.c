#include "kernel/types.h"

#include <bpf/btf.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/array.h"

#define FLAVOUR "___" /* libbpf ignores the rest of a name */

typedef ARRAY(char *) name_list;

struct excerpt {
	struct btf *from, *to;
	__u32 *ids; /* in the one of each type in the other, or 0 */
	bool has_failed;
};

/* Only such a type can be the one that a relocation starts from. */
static const char *name_of(const struct btf *types, __u32 id)
{
	const struct btf_type *type = btf__type_by_id(types, id);

	return type->name_off && (btf_is_composite(type) || btf_is_any_enum(type) ||
				  btf_is_typedef(type))
		       ? btf__name_by_offset(types, type->name_off)
		       : NULL;
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

static name_list names_in(const struct btf *types)
{
	name_list names = {};

	for (__u32 id = 1; id < btf__type_cnt(types); id++) {
		const char *name = name_of(types, id),
			   *flavour = name ? strstr(name, FLAVOUR) : NULL;

		if (name)
			array_push(&names, xstrndup(name, flavour ? (size_t)(flavour - name)
								  : strlen(name)));
	}
	array_sort(&names, compare_names);
	return names;
}

/* Where a type names one of those that it is made of. NULL past the last. */
static __u32 *part_of(const struct btf *types, __u32 id, __u32 index)
{
	struct btf_type *type = (struct btf_type *)btf__type_by_id(types, id);

	if (btf_is_composite(type))
		return index < btf_vlen(type) ? &btf_members(type)[index].type : NULL;
	if (btf_is_array(type) && index < 2)
		return index ? &btf_array(type)->index_type : &btf_array(type)->type;
	return !index && (btf_is_mod(type) || btf_is_typedef(type)) ? &type->type : NULL;
}

/* No relocation follows a pointer, so they all point to void. Returns the new ID. */
static __u32 copy_type(struct excerpt *excerpt, __u32 id)
{
	const struct btf_type *type = btf__type_by_id(excerpt->from, id);
	const __u32 *part;
	int copy;

	if (!id || !type || excerpt->ids[id])
		return type ? excerpt->ids[id] : 0;
	copy = btf_is_ptr(type) ? btf__add_ptr(excerpt->to, 0)
				: btf__add_type(excerpt->to, excerpt->from, type);
	excerpt->has_failed |= copy < 0;
	if (copy < 0)
		return 0;
	excerpt->ids[id] = copy;
	for (__u32 i = 0; (part = part_of(excerpt->from, id, i)); i++) {
		__u32 copied = copy_type(excerpt, *part); /* which may move the types so far */

		*part_of(excerpt->to, copy, i) = copied;
	}
	return copy;
}

static void copy_namesakes(struct excerpt *excerpt, const struct btf *used)
{
	name_list names = names_in(used);

	excerpt->ids = xcalloc(btf__type_cnt(excerpt->from), sizeof(*excerpt->ids));
	for (__u32 id = 1; id < btf__type_cnt(excerpt->from); id++) {
		const char *name = name_of(excerpt->from, id);

		if (name && array_find(&names, &name, compare_names))
			copy_type(excerpt, id);
	}
	free(excerpt->ids);
	array_free_deep(&names);
}

/* Even a file in memory is under that limit, and a write past it kills. */
static bool may_write(size_t size)
{
	struct rlimit limit;

	return getrlimit(RLIMIT_FSIZE, &limit) == 0 && size <= limit.rlim_cur;
}

void kernel_types_narrow(int fd, const struct btf *used)
{
	struct excerpt excerpt = {.from = btf__parse_raw(KERNEL_TYPES_PATH),
				  .to = btf__new_empty()};
	autoclose int file = memfd_create("types", MFD_CLOEXEC);
	const void *data;
	__u32 size;

	if (excerpt.from && excerpt.to) {
		copy_namesakes(&excerpt, used);
		data = excerpt.has_failed ? NULL : btf__raw_data(excerpt.to, &size);
		if (data && may_write(size) && write(file, data, size) == (ssize_t)size)
			dup3(file, fd, O_CLOEXEC);
	}
	btf__free(excerpt.from);
	btf__free(excerpt.to);
}
