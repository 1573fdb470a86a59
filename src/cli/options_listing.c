/* The options that say what lists and trees show. */
#include <string.h>

#include "cli/topics.h"
#include "output/format.h"

static const char *set_sort(void *by_total, const char *value)
{
	*(bool *)by_total = strcmp(value, "total") == 0;
	return *(bool *)by_total || strcmp(value, "self") == 0 ? NULL : "self or total";
}

static const char *set_charge(void *charge, const char *value)
{
	bool is_leaf = strcmp(value, "leaf") == 0;

	*(enum charge *)charge = is_leaf ? CHARGE_LEAF : CHARGE_PYTHON;
	return is_leaf || strcmp(value, "python") == 0 ? NULL : "python or leaf";
}

/* clang-format off */
const struct option_spec ranking_options[] = {
	{"sort", 0, "KEY", "order the list by self time, or by total time with callees (self)",
	 KEYWORDS(listing, by_total, set_sort)},
	{"charge", 0, "WHOM",
	 "who gets native time in a list: python, the calling function, or leaf (leaf; in record's summary: python)",
	 KEYWORDS(listing, charge, set_charge)},
	{},
};

const struct option_spec listing_options[] = {
	{"limit", 0, "N", "the most rows in a list (50; in record's summary: 10)",
	 NUMBER(listing, limit, 1, UINT32_MAX, "a whole number above zero, such as 20")},
	{},
};

const struct option_spec source_options[] = {
	{"source-dir", 0, "DIR", "where the profiled source files are; repeatable",
	 LIST(format_options, source_folders, "a folder")},
	{},
};
/* clang-format on */
