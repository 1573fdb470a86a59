#include "output/listing.h"

struct ranking_query listing_query(const struct listing *listing, enum charge usual)
{
	return (struct ranking_query){
		.by_total = listing->by_total,
		.python_first = (listing->charge ?: usual) == CHARGE_PYTHON,
	};
}
