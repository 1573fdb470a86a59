/* The code objects that the kernel has described, by the ids that its samples use. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/cursor.h"
#include "profile/profile.h"
#include "records.h"

/* From characters of 1, 2 or 4 bytes to UTF-8. With a width of 0 the bytes stay as they are. */
char *python_text(struct cursor units, size_t width);

/* Whether the record's function has this ASCII name. */
bool code_is_named(const struct code_record *code, const char *name);

/* Whether the name of the record's file ends in this ASCII text. */
bool code_file_ends_with(const struct code_record *code, const char *suffix);

struct code_table;

struct code_table *code_table_new(void);
void code_table_free(struct code_table *table);
DEFINE_CLEANUP(struct code_table *, code_table_free);

/* Takes in a RECORD_CODE. False if it is malformed. */
bool code_table_add(struct code_table *table, struct cursor record);

bool code_table_has(const struct code_table *table, uint64_t id);

/* Whether it has this code, and that is HIDDEN_CODE. */
bool code_table_hides(const struct code_table *table, uint64_t id);

/* Adds a sampled frame to a profile, which must be the same until code_table_next_profile(). */
bool code_table_frame(struct code_table *table, const struct python_frame *frame,
		      struct profile *profile, frame_id *ret);

void code_table_next_profile(struct code_table *table);

/*
 * If the table is over its size, drops the older half and returns true. The kernel must then send
 * everything again; the newer half serves the samples that are already on their way.
 */
bool code_table_trim(struct code_table *table);
