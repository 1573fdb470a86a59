#include <sys/mman.h>
#include <unistd.h>

#include "process/space.h"
#include "unit/unit.h"

#define PAGES 64

static void map_pages(struct space **space, struct files *files, uint64_t first, uint64_t count,
		      uint64_t tag)
{
	/* A region's bias is its start less its offset, so it is a tag that survives splits. */
	struct map_entry entry = {.start = first << 12,
				  .end = (first + count) << 12,
				  .offset = (first << 12) - tag,
				  .path = ""};

	space_map(space, files, &entry, &(struct search_roots){});
}

static void assert_tags(const struct space *space, const uint64_t *tags)
{
	for (uint64_t page = 0; page < PAGES; page++) {
		const struct region *region = space_find(space, page << 12 | 0xfff);

		assert_int_equal(region ? region->bias : 0, tags[page]);
	}
}

TEST(a_mapping_replaces_what_it_overlaps_and_a_fork_keeps_the_old)
{
	cleanup(files_freep) struct files *files = files_new(NULL, NULL);
	cleanup(space_unrefp) struct space *space = NULL;
	uint64_t tags[PAGES] = {}, before[PAGES];
	unsigned seed = 1;

	for (uint64_t tag = 1; tag < 500; tag++) {
		cleanup(space_unrefp) struct space *forked = space_ref(space);
		uint64_t first = rand_r(&seed) % (PAGES - 8), count = 1 + rand_r(&seed) % 8;

		memcpy(before, tags, sizeof(tags));
		map_pages(&space, files, first, count, tag);
		for (uint64_t page = first; page < first + count; page++)
			tags[page] = tag;
		assert_tags(space, tags);
		assert_tags(forked, before);
	}
}

TEST(pruning_drops_only_what_has_been_unmapped)
{
	cleanup(files_freep) struct files *files = files_new(NULL, NULL);
	cleanup(space_unrefp) struct space *space = NULL;
	cleanup(space_unrefp) struct space *forked = NULL;
	char *pages = mmap(NULL, 3 << 12, PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	uint64_t first = (uintptr_t)pages >> 12;

	for (uint64_t page = first; page < first + 3; page++)
		map_pages(&space, files, page, 1, page);
	forked = space_ref(space);
	assert_int_equal(mprotect(pages + (1 << 12), 1 << 12, PROT_NONE), 0);

	space_prune(&space, -1); /* a process that has ended may still have samples to come */
	assert_ptr_equal(space, forked);

	space_prune(&space, getpid());
	assert_int_equal(space_find(space, first << 12)->bias, first);
	assert_null(space_find(space, (first + 1) << 12));
	assert_int_equal(space_find(space, (first + 2) << 12)->bias, first + 2);
	assert_non_null(space_find(forked, (first + 1) << 12));
	munmap(pages, 3 << 12);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_mapping_replaces_what_it_overlaps_and_a_fork_keeps_the_old),
		cmocka_unit_test(pruning_drops_only_what_has_been_unmapped),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
