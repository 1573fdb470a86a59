/* How far each call of a comparison's tree can change by sampling alone. */
#pragma once

#include "output/tree.h"

/* A new array, by node. NULL unless it is a comparison, and both sides have times. */
uint64_t *tree_noise(const struct tree *tree, const struct profile *comparison);
