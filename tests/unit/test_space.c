#include "track/space.h"
#include "unit/unit.h"

#define PAGES 64

static void map_pages(struct space **space, struct files *files, uint64_t first, uint64_t count,
		      uint64_t tag)
{
	/* A region's bias is its start less its offset, which makes it a tag that survives splits.
	 */
	struct map_entry entry = {.start = first << 12,
				  .end = (first + count) << 12,
				  .offset = (first << 12) - tag,
				  .path = ""};

	space_map(space, files, &entry, &(struct whereabouts){});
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

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_mapping_replaces_what_it_overlaps_and_a_fork_keeps_the_old),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
