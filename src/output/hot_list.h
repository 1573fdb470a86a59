/* The hottest functions, as tables of text. */
#pragma once

#include "output/ranking.h"

/* The functions with the most time of their own, at most `limit` of them. */
void hot_list_write(const struct profile *profile, const struct ranking_query *query, size_t limit,
		    FILE *out);
