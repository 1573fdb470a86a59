/* What stands behind each `struct format`. For use within this folder. */
#pragma once

#include "output/format.h"

int pprof_write(const struct profile *profile, const struct format_options *options, FILE *out);
int folded_write(const struct profile *profile, const struct format_options *options, FILE *out);
int html_write(const struct profile *profile, const struct format_options *options, FILE *out);
int svg_write(const struct profile *profile, const struct format_options *options, FILE *out);
int text_write(const struct profile *profile, const struct format_options *options, FILE *out);

/* A writer's last step. Streams remember their errors, so single writes need no check. */
int format_finish(FILE *out);
