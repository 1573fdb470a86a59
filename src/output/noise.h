/*
 * How far the two sides of a comparison can differ by sampling alone.
 *
 * Ticks come at a steady rate, so a stretch of work is measured to within a tick however long it
 * is. A part of a profile is therefore out by the square root of the number of its stretches. That
 * is exact where the work changes between any two ticks, and on the safe side where it doesn't.
 * Without times, each sample has to count as a stretch.
 */
#pragma once

#include "base/array.h"
#include "profile/profile.h"

/* The times that one sample came straight after another, on either side. */
struct succession {
	uint32_t before, sample; /* `before` is NO_SAMPLE after a gap */
	double variance;	 /* that they add to a part which has `sample`, but not `before` */
};

typedef ARRAY(struct succession) succession_list;

succession_list successions_of(const struct profile *comparison);

/* A change up to this is noise. `sigmas` is how many standard deviations are wanted. */
uint64_t noise_of(const struct profile *comparison, double variance, double sigmas);

/* For a row of a table, in which one among a hundred must seldom stand out by chance. */
#define ROW_SIGMAS 3

/* Of the total. By chance it grows by more in one comparison of 200. */
uint64_t noise_of_total(const struct profile *comparison);
