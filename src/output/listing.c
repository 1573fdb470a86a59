#include "output/listing.h"

uint64_t listing_least(uint64_t total, double share)
{
	return (uint64_t)((double)total * share / 100);
}

enum charge listing_usual_charge(const struct profile *profile)
{
	return measure_is_level(&profile_info(profile)->measure) ? CHARGE_PYTHON : CHARGE_LEAF;
}

struct ranking_query listing_query(const struct listing *listing, enum charge usual)
{
	return (struct ranking_query){
		.by_total = listing->by_total,
		.python_first = (listing->charge ?: usual) == CHARGE_PYTHON,
	};
}
