/* How frames and amounts read, in every format. */
#pragma once

#include <stdbool.h>

#include "output/file_names.h"

/* A frame's bare name, or its address if it has none. */
char *display_name(const struct profile *profile, frame_id id);

/*
 * `Ledger.settle (app/ledger.py:41)`, `dgemm (libopenblas.so.0)`, `do_syscall_64_[k]`. `files` is
 * from file_names_of(), or NULL for the usual names.
 */
char *display_frame(const struct profile *profile, const char *const *files, frame_id id,
		    bool with_line);

/* Whether another profile, in which other files need telling apart, could show the frame so. */
bool display_frame_can_read(const struct profile *profile, frame_id id, const char *text);

/* `python`, `native`, `interpreter`, `kernel` or `marker`. */
const char *display_kind(enum frame_kind kind);

/* For a heading: `native time charged to the leaf`. */
char *display_charge(const struct profile *profile, bool python_first);

/* `9.98 s`, `12.5 MiB`, or a bare count. */
char *display_weight(const struct profile *profile, uint64_t weight);

/* `+1.25 s`, `-300`. */
char *display_change(const struct profile *profile, uint64_t before, uint64_t now);

/* What the weights measure: `CPU time`, `page-faults`. */
char *display_measure(const struct profile *profile);

/* `CPU time on web-7, 2026-12-25 05:10:00 UTC, 10.00 s long`, as far as those are known. */
char *display_title(const struct profile *profile);

/* A sentence on what a comparison is with, and one on how its total has changed. */
char *display_base(const struct profile *profile);

/* A part of the whole in percent; 0 if the whole is. */
double display_share(uint64_t part, uint64_t whole);
