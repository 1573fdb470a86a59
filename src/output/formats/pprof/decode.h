/*
 * pprof.proto's messages, from protobuf's wire format to plain structs. For use in this folder.
 *
 * protobuf-c builds a tree, with a node for each label of each sample, and that alone takes as long
 * as all the rest of joining. Here the bulk of a file stays encoded until its turn comes.
 */
#pragma once

#include "base/array.h"
#include "output/formats/pprof/wire.h"

struct pprof_value_type {
	uint64_t type, unit;
};

struct pprof_mapping {
	uint64_t id, start, offset, file, build_id;
};

struct pprof_function {
	uint64_t id, name, file, start_line;
};

struct pprof_line {
	uint64_t function_id, line;
};

struct pprof_location {
	uint64_t id, mapping_id, address;
	ARRAY(struct pprof_line) lines;
};

struct pprof_label {
	uint64_t key, text;
	int64_t number;
	uint64_t unit;
};

typedef ARRAY(int64_t) number_list;

struct pprof_sample {
	struct wire stack, labels; /* equal bytes mean the same */
	number_list values;
};

/* The entries of a repeated field, still encoded. */
struct pprof_entries {
	struct wire wire; /* from the first to the last, with whatever lies between them */
	size_t count;
};

/* A zeroed one is empty. Its samples, locations and tracks point into the file. */
struct pprof_tables {
	ARRAY(struct pprof_value_type) sample_types;
	struct pprof_entries samples, locations;
	ARRAY(struct pprof_mapping) mappings;
	ARRAY(struct pprof_function) functions;
	ARRAY(struct wire) tracks;
	number_list comments;
	ARRAY(uint32_t) strings; /* where each starts in `text` */
	ARRAY(char) text;

	int64_t start_ns, duration_ns, period, default_sample_type;
	struct pprof_value_type period_type;
	bool has_period_type;

	size_t size; /* what all entries take once they are read, about */
};

/* -EBADMSG, or -EFBIG past READ_MAX_MEMORY. Clear the tables either way. */
int pprof_decode(struct cursor bytes, struct pprof_tables *tables);
void pprof_tables_clear(struct pprof_tables *tables);

/*
 * Each takes the next of its entries, and uses again the list that `ret` has. -EBADMSG, or -E2BIG
 * past `most` lines or values.
 */
int pprof_next_location(struct wire *locations, size_t most, struct pprof_location *ret);
int pprof_next_sample(struct wire *samples, size_t most, struct pprof_sample *ret);

/* A sample's location ids, leaf first, and its labels. Each returns how many, or fails likewise. */
int pprof_decode_stack(struct wire stack, uint64_t *ids, size_t most);
int pprof_decode_labels(struct wire labels, struct pprof_label *items, size_t most);
