#include "process/space.h"

#include <errno.h>

#include "control.h"

/* The kernel's own default limit on mappings of all kinds. */
#define MAX_REGIONS 65530

/* Far more than are read, so that the rest can be told of. */
#define MAX_INTERPRETERS 64

struct space {
	unsigned references;
	ARRAY(struct region) regions;	   /* sorted, and disjoint */
	ARRAY(struct region) interpreters; /* copies, which hold no references */
	bool is_stalled;
};

struct space *space_ref(struct space *space)
{
	if (space)
		space->references++;
	return space;
}

void space_unref(struct space *space)
{
	if (!space || --space->references)
		return;
	array_each(region, &space->regions)
		mapped_file_unref(region->file);
	array_free(&space->regions);
	array_free(&space->interpreters);
	free(space);
}

/* Trades a reference for one to a space that nobody else has. */
static struct space *unshare_space(struct space *shared)
{
	struct space *own;

	if (shared && shared->references == 1)
		return shared;
	own = xnew(struct space);
	own->references = 1;
	if (!shared)
		return own;
	array_each(region, &shared->interpreters)
		array_push(&own->interpreters, *region);
	own->is_stalled = shared->is_stalled;
	array_each(region, &shared->regions) {
		array_push(&own->regions, *region);
		mapped_file_ref(region->file);
	}
	shared->references--;
	return own;
}

static size_t first_ending_after(const struct space *space, uint64_t address)
{
	size_t started = array_count_up_to(&space->regions, address);

	return started - (started && space->regions.items[started - 1].end > address);
}

const struct region *space_find(const struct space *space, uint64_t address)
{
	size_t index = space ? first_ending_after(space, address) : 0;

	if (!space || index == space->regions.count || space->regions.items[index].start > address)
		return NULL;
	return &space->regions.items[index];
}

const struct region *space_regions(const struct space *space, size_t *count)
{
	*count = space ? space->regions.count : 0;
	return space ? space->regions.items : NULL;
}

static void insert(struct space *space, struct region region)
{
	size_t first = first_ending_after(space, region.start), last = first, count = 0;
	struct region pieces[3], *items;

	array_reserve(&space->regions, ARRAY_SIZE(pieces));
	items = space->regions.items;
	while (last < space->regions.count && items[last].start < region.end)
		last++;

	/* What sticks out on either side stays. */
	if (first < last && items[first].start < region.start) {
		pieces[count] = items[first];
		pieces[count++].end = region.start;
	}
	pieces[count++] = region;
	if (first < last && items[last - 1].end > region.end) {
		pieces[count] = items[last - 1];
		pieces[count++].start = region.end;
	}
	if (space->regions.count + count - (last - first) > MAX_REGIONS)
		count = 0;

	for (size_t i = 0; i < count; i++)
		mapped_file_ref(pieces[i].file);
	for (size_t i = first; i < last; i++)
		mapped_file_unref(items[i].file);
	memmove(items + first + count, items + last,
		(space->regions.count - last) * sizeof(*items));
	memcpy(items + first, pieces, count * sizeof(*items));
	space->regions.count += count - (last - first);
}

static bool is_interpreter(const struct region *region)
{
	const struct interpreter *interpreter = region->file ? region->file->interpreter : NULL;

	return interpreter && (region->readable || interpreter->problem || region->file->header);
}

static bool is_same_image(const struct region *a, const struct region *b)
{
	return a && a->file == b->file && a->bias == b->bias;
}

static void drop_unmapped_interpreters(struct space *space)
{
	size_t kept = 0;

	array_each(region, &space->interpreters)
		if (is_same_image(space_find(space, region->start), region))
			space->interpreters.items[kept++] = *region;
	space->interpreters.count = kept;
}

static void add_interpreter(struct space *space, const struct region *region)
{
	array_each(known, &space->interpreters)
		if (is_same_image(known, region))
			return;
	if (space->interpreters.count < MAX_INTERPRETERS &&
	    is_same_image(space_find(space, region->start), region))
		array_push(&space->interpreters, *region);
}

const struct region *space_interpreters(const struct space *space, size_t *count)
{
	*count = space ? space->interpreters.count : 0;
	return space ? space->interpreters.items : NULL;
}

const char *instance_problem(const struct region *interpreters, size_t index)
{
	_Static_assert(MAX_INSTANCES == 8, "as the message says");
	return interpreters[index].file->interpreter->problem
		       ?: index < MAX_INSTANCES ? NULL
						: "only a process's first 8 interpreters are read";
}

const struct region *space_interpreter_at(const struct space *space, uint64_t header)
{
	for (size_t i = 0; space && i < space->interpreters.count; i++) {
		const struct region *region = &space->interpreters.items[i];
		const struct interpreter *interpreter = mapped_file_interpreter(region->file);

		if (interpreter && region->bias + interpreter->build.header == header)
			return region;
	}
	return NULL;
}

bool space_is_stalled(const struct space *space)
{
	return space && space->is_stalled;
}

void space_map(struct space **space, struct files *files, const struct map_entry *entry,
	       const struct search_roots *where)
{
	struct region region = {.start = entry->start, .end = entry->end};

	if (entry->start >= entry->end)
		return;
	region.file = files_get(files, entry, where);
	region.readable =
		region.file && region.file->elf &&
		elf_file_bias(region.file->elf, entry->start, entry->offset, &region.bias) == 0;
	if (mapped_file_interpreter(region.file) && region.file->header)
		region.bias = region.file->header - region.file->interpreter->build.header;
	else if (!region.readable)
		region.bias = entry->start - entry->offset;

	*space = unshare_space(*space);
	insert(*space, region);
	(*space)->is_stalled |= region.file && region.file->is_stalled;

	drop_unmapped_interpreters(*space);
	if (is_interpreter(&region))
		add_interpreter(*space, &region);
	mapped_file_unref(region.file);
}

struct reading {
	struct space *space;
	struct files *files;
	const struct search_roots *where;
};

static void add_entry(void *context, const struct map_entry *entry)
{
	struct reading *reading = context;

	space_map(&reading->space, reading->files, entry, reading->where);
}

int space_read(struct files *files, const struct search_roots *where, struct space **ret)
{
	struct reading reading = {.files = files, .where = where};
	int r = maps_read(where->tid, add_entry, &reading);

	if (r < 0 || !reading.space) {
		space_unref(reading.space);
		return r < 0 ? r : -ESRCH;
	}
	*ret = reading.space;
	return 0;
}

struct pruning {
	const struct space *space;
	bool *is_mapped; /* for each region */
	size_t entries;
};

static void mark_regions(void *context, const struct map_entry *entry)
{
	struct pruning *pruning = context;
	const struct space *space = pruning->space;

	pruning->entries++;
	for (size_t i = first_ending_after(space, entry->start);
	     i < space->regions.count && space->regions.items[i].start < entry->end; i++)
		pruning->is_mapped[i] = true;
}

/* It adds nothing, since the samples that are still to come may be older than what it reads. */
void space_prune(struct space **space, pid_t tid)
{
	size_t count = *space ? (*space)->regions.count : 0, kept = 0;
	autofree bool *is_mapped = xcalloc(count, sizeof(*is_mapped));
	struct pruning pruning = {*space, is_mapped, 0};
	struct region *regions;

	if (!count || maps_read(tid, mark_regions, &pruning) < 0 || !pruning.entries ||
	    !memchr(is_mapped, false, count))
		return;
	*space = unshare_space(*space);
	regions = (*space)->regions.items;
	for (size_t i = 0; i < count; i++) {
		if (is_mapped[i])
			regions[kept++] = regions[i];
		else
			mapped_file_unref(regions[i].file);
	}
	(*space)->regions.count = kept;
	drop_unmapped_interpreters(*space);
}
