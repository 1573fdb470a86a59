#include "native/jit/perftable.h"

#include <errno.h>
#include <search.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <xxhash.h>

#include "native/jit/budget.h"

#define MAX_PIECES 400000
#define PIECE_COST 80 /* with its node in the tree */
#define STEPS_PER_REFRESH 4
#define TAIL_SIZE 256

struct description {
	struct perf_function function;
	char text[];
};

/* Few pieces of code are ever sampled, so the names of the others stay in the file. */
struct piece {
	struct span span;
	uint64_t offset;
	struct description *description;
};

struct perf_table {
	struct held_fd map;
	struct perf_scan scan;
	uint64_t tail_hash; /* of the bytes last read, which differ if the file was rewritten */
	bool is_current, is_full;
	void *pieces; /* a tree, without overlaps */
	size_t count;
};

/* Pieces that overlap are equal. */
static int compare_pieces(const void *left, const void *right)
{
	const struct piece *a = left, *b = right;

	return (a->span.start >= b->span.end) - (a->span.end <= b->span.start);
}

static struct piece *find_piece(struct perf_table *table, struct span span)
{
	struct piece **found = tfind(&(struct piece){.span = span}, &table->pieces, compare_pieces);

	return found ? *found : NULL;
}

static void free_piece(void *piece)
{
	jit_budget_return(PIECE_COST);
	free(((struct piece *)piece)->description);
	free(piece);
}

static void add_piece(void *context, const struct perf_entry *entry)
{
	struct perf_table *table = context;
	struct piece *piece;

	/* Code that has been partly overwritten is wholly gone. */
	for (; (piece = find_piece(table, entry->span)); table->count--) {
		tdelete(piece, &table->pieces, compare_pieces);
		free_piece(piece);
	}
	if (table->count == MAX_PIECES || !jit_budget_take(PIECE_COST)) {
		table->is_full = true;
		return;
	}
	piece = xnew(struct piece);
	*piece = (struct piece){.span = entry->span, .offset = entry->offset};
	if (!tsearch(piece, &table->pieces, compare_pieces))
		out_of_memory();
	table->count++;
}

static int hash_tail(const struct perf_table *table, uint64_t *hash, struct stat *status)
{
	char tail[TAIL_SIZE];
	size_t size = MIN(table->scan.offset, sizeof(tail));
	ssize_t r = held_read(table->map, tail, size, table->scan.offset - size, status);

	*hash = r > 0 ? XXH3_64bits(tail, r) : 0;
	return (int)r;
}

struct perf_table *perf_table_new(struct held_fd map)
{
	struct perf_table *table = xnew(struct perf_table);

	table->map = map;
	table->scan = (struct perf_scan){.visit = add_piece, .context = table};
	return table;
}

void perf_table_free(struct perf_table *table)
{
	if (!table)
		return;
	held_close(&table->map);
	tdestroy(table->pieces, free_piece);
	free(table);
}

int perf_table_refresh(struct perf_table *table)
{
	struct stat status;
	uint64_t hash;
	int r = hash_tail(table, &hash, &status);

	table->is_current = false;
	if (r == -ETIMEDOUT)
		return r;
	if (r < 0 || hash != table->tail_hash)
		return -ESTALE;
	r = (uint64_t)status.st_size != table->scan.offset;
	for (int step = 0; step < STEPS_PER_REFRESH && r > 0; step++) {
		r = perf_map_scan(table->map, &table->scan);
		hash_tail(table, &table->tail_hash, NULL);
	}
	table->is_current = r == 0;
	return table->is_full ? -ENOSPC : MIN(r, 0);
}

const struct perf_function *perf_table_find(struct perf_table *table, uint64_t address)
{
	struct piece *piece =
		table->is_current ? find_piece(table, (struct span){address, address + 1}) : NULL;
	autofree char *name = NULL;
	size_t size;

	if (piece && piece->description)
		return &piece->description->function;
	name = piece ? perf_map_name(table->map, piece->offset, piece->span) : NULL;
	if (!name)
		return NULL;

	size = strlen(name) + 1;
	piece->description = xmalloc(sizeof(struct description) + size);
	piece->description->function =
		perf_function_parse(memcpy(piece->description->text, name, size));
	return &piece->description->function;
}
