#include "runtime/cpython/layout.h"

#include <errno.h>
#include <sys/param.h>

#define FIELD_COUNT (sizeof(struct cpython_layout) / sizeof(uint16_t))

union fields {
	struct cpython_layout named;
	uint16_t all[FIELD_COUNT];
};

static const struct build {
	unsigned major, minor;
	bool free_threaded;
	uint64_t code_basic_size;
	struct cpython_layout layout;
	struct cpython_layout published; /* where _Py_DebugOffsets has each field, or 0 */
} builds[] = {
#include "runtime/cpython/layouts.inc"
};

static bool take_published(const struct elf_file *file, uint64_t runtime, const struct build *build,
			   union fields *layout)
{
	union fields published = {build->published};

	for (size_t i = 0; i < FIELD_COUNT; i++) {
		uint64_t value;

		if (!published.all[i])
			continue;
		if (elf_file_read(file, runtime + published.all[i], &value, sizeof(value)) < 0 ||
		    value >= CPYTHON_ABSENT)
			return false;
		layout->all[i] = (uint16_t)value;
	}
	return true;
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
				  layout->frame_owner,	     layout->frame_tlbc_index};
	const uint16_t code[] = {layout->object_type, layout->code_name,       layout->code_file,
				 layout->code_lines,  layout->code_first_line, layout->code_version,
				 layout->code_tlbc};

	layout->frame_size = extent(frame, ARRAY_SIZE(frame));
	layout->code_size = extent(code, ARRAY_SIZE(code));
	return layout->frame_size <= CPYTHON_OBJECT_MAX &&
	       layout->code_size <= CPYTHON_OBJECT_MAX &&
	       layout->thread_id + sizeof(uint64_t) <= CPYTHON_OBJECT_MAX;
}

static bool fits(const struct elf_file *file, const struct build *build, uint64_t code_type,
		 const struct cpython_layout *layout)
{
	uint64_t size;

	/* A field that a later release adds to the end of a code object moves only its bytecode. */
	return elf_file_read(file, code_type + layout->type_basic_size, &size, sizeof(size)) == 0 &&
	       size == (build->published.code_bytecode ? layout->code_bytecode
						       : build->code_basic_size) &&
	       layout->code_first_line == build->layout.code_first_line &&
	       layout->code_name == build->layout.code_name;
}

int layout_find(const struct elf_file *file, struct cpython_version version, uint64_t runtime,
		uint64_t code_type, struct cpython_layout *ret)
{
	int r = -ENOENT;

	for (const struct build *build = builds; build < builds + ARRAY_SIZE(builds); build++) {
		union fields layout = {build->layout};

		if (build->major != version.major || build->minor != version.minor ||
		    build->free_threaded != version.free_threaded)
			continue;
		if (take_published(file, runtime, build, &layout) &&
		    measure_objects(&layout.named) && fits(file, build, code_type, &layout.named)) {
			*ret = layout.named;
			return 0;
		}
		r = -EILSEQ;
	}
	return r;
}

bool layout_at(size_t index, struct cpython_layout *ret)
{
	if (index >= ARRAY_SIZE(builds))
		return false;
	*ret = builds[index].layout;
	return measure_objects(ret);
}
