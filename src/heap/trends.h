/* The lengths of one process's containers over time, and which of them kept growing. */
#pragma once

#include "runtime/tally.h"

#define MAX_READINGS 32

/* Growth is counted from the longest of so many first readings. */
#define BASE_READINGS 2

/* A zeroed one is empty. */
struct trends {
	struct tally paths;	    /* each with the row that it first had */
	ARRAY(struct track) tracks; /* numbered like those */
	unsigned readings;
};

struct trend {
	enum {
		TREND_GONE, /* or too seldom found to tell */
		TREND_FLAT,
		TREND_UNSTEADY, /* it only ended longer than it began */
		TREND_GROWING,
	} kind;
	uint64_t length, growth;
	bool is_doubtful; /* it grows, but in so few readings that a queue might do so by chance */
};

void trends_clear(struct trends *trends);

/* Up to MAX_READINGS times. Returns how many of its paths there was no room for. */
uint64_t trends_add(struct trends *trends, const struct tally *reading);

/* Of a row of `paths`. */
struct trend trends_get(const struct trends *trends, uint32_t row);

/* Whether any is doubtful. */
bool trends_are_in_doubt(const struct trends *trends);
