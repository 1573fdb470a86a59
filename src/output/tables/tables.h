/* The tables of text that answer a listing: in the text format, and in the summary of a recording.
 */
#pragma once

#include "output/format.h"

/* The rows of --group-by; without that, the costliest routes, jobs and tests. Ends in a blank line.
 */
void table_write_groups(const struct profile *profile, const struct grouping *groups, size_t limit,
			FILE *out);
void table_write_requests(const struct profile *profile, size_t limit, FILE *out);

/* For a comparison: the functions that grew most, and those that shrank most, by more than noise.
 */
void table_write_changes(const struct profile *profile, const struct ranking_query *query,
			 size_t limit, FILE *out);

void table_write_calls(const struct profile *profile, const struct format_options *options,
		       FILE *out);
void table_write_imports(const struct profile *profile, const struct format_options *options,
			 FILE *out);
void table_write_source(const struct profile *profile, const struct format_options *options,
			FILE *out);

/* Writes what the listing asks for in place of the list of functions. False if it asks for none. */
bool tables_write_answer(const struct profile *profile, const struct format_options *options,
			 FILE *out);

/* Logs what the tables will lack or get wrong. It fails if there is no file to annotate. */
int tables_check(const struct profile *profile, const struct format_options *options);
