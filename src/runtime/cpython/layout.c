#include "runtime/cpython/layout.h"

#include <string.h>
#include <sys/param.h>

#include "abi.h"
#include "elf/needed.h"

/* One field of struct cpython_build, in each of the table's columns. */
struct row {
	size_t offset;
	const uint16_t *values;
};

#define NA CPYTHON_ABSENT
#define ROW(field, ...)                                                   \
	{                                                                 \
		offsetof(struct cpython_build, field), (const uint16_t[]) \
		{                                                         \
			__VA_ARGS__                                       \
		}                                                         \
	}

/*
 * `defaults` has the fields' values, `wide_mutexes` those that differ with a larger
 * pthread_mutex_t, and `published` their places in _Py_DebugOffsets.
 */
#include "runtime/cpython/layouts.inc"

_Static_assert((ARRAY_SIZE(defaults) + 2) * sizeof(uint16_t) ==
		       sizeof(struct cpython_layout) + sizeof(struct object_layout) +
			       sizeof(struct cpython_heap_layout),
	       "layouts.txt must have every field but the two that measure_objects() sets");

static void set_field(struct cpython_build *build, const struct row *row, uint16_t value)
{
	memcpy((char *)build + row->offset, &value, sizeof(value));
}

/* How much of an object holds all of these fields. */
static uint16_t extent(const uint16_t *fields, size_t count)
{
	unsigned last = 0;

	for (size_t i = 0; i < count; i++)
		if (fields[i] != CPYTHON_ABSENT)
			last = MAX(last, fields[i]);
	return (uint16_t)MIN((last | 7) + 1, CPYTHON_ABSENT);
}

static bool measure_objects(struct cpython_layout *layout)
{
	const uint16_t frame[] = {layout->frame_previous,    layout->frame_code,
				  layout->frame_instruction, layout->frame_is_entry,
				  layout->frame_owner,	     layout->frame_tlbc_index,
				  layout->frame_function,    layout->frame_generator,
				  layout->frame_executing,   layout->frame_stack_top};
	const uint16_t code[] = {layout->object_type, layout->code_name,       layout->code_file,
				 layout->code_lines,  layout->code_first_line, layout->code_version,
				 layout->code_tlbc};

	layout->frame_size = extent(frame, ARRAY_SIZE(frame));
	layout->code_size = extent(code, ARRAY_SIZE(code));
	return layout->frame_size <= CPYTHON_OBJECT_MAX &&
	       layout->code_size <= CPYTHON_OBJECT_MAX &&
	       layout->thread_id + sizeof(uint64_t) <= CPYTHON_OBJECT_MAX;
}

bool cpython_build_at(size_t column, struct cpython_build *ret)
{
	if (column >= ARRAY_SIZE(columns))
		return false;
	*ret = (struct cpython_build){.version = columns[column]};
	for (const struct row *row = defaults; row < defaults + ARRAY_SIZE(defaults); row++)
		set_field(ret, row, row->values[column]);
	return measure_objects(&ret->layout);
}

/* musl's have the same size everywhere, which is glibc's on most architectures. */
static void widen_mutexes(const struct elf_file *file, size_t column, struct cpython_build *build)
{
	if (GLIBC_MUTEX_SIZE != WIDE_MUTEX || !elf_may_use_glibc(file))
		return;
	for (const struct row *row = wide_mutexes; row < wide_mutexes + ARRAY_SIZE(wide_mutexes);
	     row++)
		if (row->values[column] != CPYTHON_ABSENT)
			set_field(build, row, row->values[column]);
}

static bool take_published(const struct elf_file *file, uint64_t runtime, size_t column,
			   struct cpython_build *build)
{
	for (const struct row *row = published; row < published + ARRAY_SIZE(published); row++) {
		uint64_t value;

		if (row->values[column] == CPYTHON_ABSENT)
			continue;
		if (elf_file_read(file, runtime + row->values[column], &value, sizeof(value)) < 0 ||
		    value >= CPYTHON_ABSENT)
			return false;
		set_field(build, row, (uint16_t)value);
	}
	return measure_objects(&build->layout);
}

static bool fits(const struct elf_file *file, uint64_t code_type, const struct cpython_build *build,
		 const struct cpython_layout *expected)
{
	const struct cpython_layout *layout = &build->layout;
	uint64_t size;

	return elf_file_read(file, code_type + layout->type_basic_size, &size, sizeof(size)) == 0 &&
	       size == build->objects.code_basic_size &&
	       layout->code_first_line == expected->code_first_line &&
	       layout->code_name == expected->code_name;
}

const char *cpython_build_find(const struct elf_file *file, struct cpython_version version,
			       uint64_t runtime, uint64_t code_type, struct cpython_build *ret)
{
	const char *problem = "this version is not supported (" SUPPORTED_VERSIONS " are)";
	struct cpython_build listed;

	for (size_t column = 0; cpython_build_at(column, &listed); column++) {
		struct cpython_build build = listed;

		if (build.version.major != version.major || build.version.minor != version.minor ||
		    build.version.free_threaded != version.free_threaded)
			continue;
		widen_mutexes(file, column, &build);
		if (take_published(file, runtime, column, &build) &&
		    fits(file, code_type, &build, &listed.layout)) {
			*ret = build;
			return NULL;
		}
		problem = "its objects are not laid out as that version's are";
	}
	return problem;
}
