#include "native/symbols/indexes.h"

#include <errno.h>

#include "base/hash.h"
#include "base/log.h"
#include "base/random.h"
#include "base/units.h"
#include "native/symbols/confine.h"
#include "native/symbols/indexer.h"

#define MAX_FILE_SIZE MIB(64)	 /* with its debug files */
#define SMALL_FILE_SIZE KIB(512) /* where starting the helper is much of the cost */
#define MAX_INDEX_SIZE MIB(2)
#define MAX_TOTAL_SIZE MIB(8)
#define MAX_BUILD_IDS 4096
#define LONGEST_DIGEST_NS (10 * NS_PER_S)

/* An index makes room only after so long. If they took turns, that would cost more than none. */
#define IDLE_NS (3600 * NS_PER_S)

struct indexed_file {
	uint64_t digest;
	struct name_index index; /* empty if the file was too much */
	uint64_t used_at;
	UT_hash_handle hh;
};

static size_t size_of(const struct indexed_file *file)
{
	return sizeof(*file) + name_index_size(&file->index);
}

static void indexed_file_free(struct indexed_file *file)
{
	name_index_clear(&file->index);
	free(file);
}

void indexes_clear(struct indexes *indexes)
{
	HASH_DESTROY(indexes->table, indexed_file_free);
	interner_clear(&indexes->build_ids);
	*indexes = (struct indexes){};
}

void indexes_begin_profile(struct indexes *indexes)
{
	if (interner_count(&indexes->build_ids) > MAX_BUILD_IDS)
		interner_clear(&indexes->build_ids);
	indexes->old_build_ids = interner_count(&indexes->build_ids);
	indexes->profiles++;
	indexes->seed = indexes->seed ?: random_bits();
}

const struct name_index *indexes_find(struct indexes *indexes, const struct symbol_source *source)
{
	struct indexed_file *file;

	HASH_FIND(hh, indexes->table, &source->digest, sizeof(source->digest), file);
	if (!file)
		return NULL;
	file->used_at = clock_ns(CLOCK_MONOTONIC);
	return &file->index;
}

static bool has_come_up_before(struct indexes *indexes, struct symbol_source *source)
{
	const char *id = elf_file_info(source->file)->build_id;
	bool is_old =
		id[0] && interner_add(&indexes->build_ids, id, strlen(id)) < indexes->old_build_ids;

	return TAKE(source->has_been_read, true) || is_old;
}

/* An index costs as much as many look-ups, which a file that comes up once would never repay. */
static bool is_worth_indexing(struct indexes *indexes, struct symbol_source *source)
{
	size_t size = elf_file_size(source->file) + elf_file_size(source->debug.separate) +
		      elf_file_size(source->debug.shared);

	if (source->detail != DETAIL_LINES || source->has_no_digest || size > MAX_FILE_SIZE)
		return false;
	return has_come_up_before(indexes, source) ||
	       (indexes->profiles > 1 && size <= SMALL_FILE_SIZE);
}

static bool make_room(struct indexes *indexes)
{
	uint64_t now = clock_ns(CLOCK_MONOTONIC);
	struct indexed_file *file, *next;

	HASH_ITER(hh, indexes->table, file, next) {
		if (indexes->bytes >= MAX_TOTAL_SIZE && now - file->used_at > IDLE_NS) {
			indexes->bytes -= size_of(file);
			HASH_DEL(indexes->table, file);
			indexed_file_free(file);
		}
	}
	return indexes->bytes < MAX_TOTAL_SIZE;
}

/*
 * A build ID doesn't show that two files have the same names. One may have been stripped, or lack
 * its debug file, or have been made to lend false names to the other. So all bytes are compared,
 * and the owners, since those can change the bytes between a digest and the reading.
 */
static bool digest_files(const struct elf_file *file, const struct debug_files *debug,
			 uint64_t *digest)
{
	uint64_t deadline = clock_ns(CLOCK_MONOTONIC) + LONGEST_DIGEST_NS;

	return elf_file_digest(file, deadline, digest) &&
	       elf_file_digest(debug->separate, deadline, digest) &&
	       elf_file_digest(debug->shared, deadline, digest);
}

static int digest_job(struct cursor request, struct message *reply)
{
	cleanup(elf_file_unrefp) struct elf_file *file = elf_file_take(&request);
	cleanup(debug_files_close) struct debug_files debug = debug_files_take(&request);
	uint64_t digest;

	message_take(&request, digest);
	stall_name("%s or its debug file", message_take_string(&request));
	if (!digest_files(file, &debug, &digest))
		return -EIO;
	message_add(reply, digest);
	return 0;
}

static int index_job(struct cursor request, struct message *reply)
{
	cleanup(elf_file_unrefp) struct elf_file *file = elf_file_take(&request);
	cleanup(debug_files_close) struct debug_files debug = debug_files_take(&request);
	cleanup(name_index_clear) struct name_index index = {};
	uint64_t digest, expected;
	bool is_same;

	message_take(&request, digest);
	stall_name("%s or its debug file", message_take_string(&request));
	message_take(&request, expected);
	confine_begin();
	index_file(file, &debug, MAX_INDEX_SIZE, &index);
	is_same = digest_files(file, &debug, &digest) && digest == expected;
	confine_end();
	if (stall_in_job() || !is_same)
		return -ESTALE;
	name_index_write(&index, reply);
	return 0;
}

static struct message request_for(const struct indexes *indexes, const struct symbol_source *source)
{
	struct message request = {};

	elf_file_lend(source->file, &request);
	debug_files_lend(&source->debug, &request);
	message_add(&request, indexes->seed);
	message_add_string(&request, source->path);
	message_add(&request, source->digest);
	return request;
}

static void ask_for_digest(const struct indexes *indexes, struct symbol_source *source)
{
	autoarray struct message request = request_for(indexes, source), reply = {};
	cleanup(helper_releasep) struct helper *helper = helper_take(); /* nothing is parsed */
	struct cursor answer;

	if (!helper)
		return;
	source_run_job(source, true, &helper, digest_job, &request, &reply);
	answer = message_cursor(&reply);
	source->has_no_digest = !message_take(&answer, source->digest);
}

static void ask_for_index(struct indexes *indexes, struct symbol_source *source,
			  struct helper **helper)
{
	autoarray struct message request = request_for(indexes, source), reply = {};
	int r = source_run_job(source, true, helper, index_job, &request, &reply);
	struct indexed_file *file;

	if (r == -ESTALE)
		source->digest = 0;
	if (r == -ESTALE || r == -ETIMEDOUT)
		return;
	file = xnew(struct indexed_file);
	file->digest = source->digest;
	file->index = name_index_read(message_cursor(&reply));
	HASH_ADD(hh, indexes->table, digest, sizeof(file->digest), file);
	indexes->bytes += size_of(file);
	log_debug("indexed %s%s in %zu KiB", file->index.end < UINT64_MAX ? "a part of " : "",
		  source->path, size_of(file) >> 10);
}

const struct name_index *indexes_obtain(struct indexes *indexes, struct symbol_source *source,
					struct helper **helper)
{
	if (!is_worth_indexing(indexes, source))
		return NULL;
	if (!source->digest)
		ask_for_digest(indexes, source);
	if (source->digest && !indexes_find(indexes, source) && make_room(indexes))
		ask_for_index(indexes, source, helper);
	return indexes_find(indexes, source);
}
