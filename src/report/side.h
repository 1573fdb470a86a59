/* The two sides of a comparison. */
#pragma once

enum side {
	SIDE_BASE,
	SIDE_NOW,
	SIDE_COUNT,
};

/* Sets of sides. */
#define ON(side) (1U << (side))
#define ON_BOTH (ON(SIDE_BASE) | ON(SIDE_NOW))
