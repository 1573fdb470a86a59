/* What the weights of a profile's samples measure, in which unit, and how they read. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define UNIT_NANOSECONDS "nanoseconds"

#define MEMORY_PERIOD (512 << 10)

/* As pprof names them. Another tool's file may bring any. */
struct measure {
	char type[32]; /* "cpu", "wall", "gil", "inuse_space", or an event's name */
	char unit[16];
	bool is_level;
};

/* That of --mode memory. Go's heap profiles have its type and unit too, but are plain amounts. */
extern const struct measure measure_memory;

struct measure measure_of(const char *type, const char *unit);

/* For `cpu`, `wall`, `gil` or `memory`. */
struct measure measure_of_mode(const char *mode);

/* Only weights of equal measures can be added or compared. */
bool measure_equals(const struct measure *a, const struct measure *b);
bool measure_is(const struct measure *measure, const char *type);
bool measure_is_time(const struct measure *measure);

/* Whether weights are what was there at one moment, rather than what was spent over a time. */
bool measure_is_level(const struct measure *measure);

/* What pprof and OTLP call the type of its period. */
const char *measure_period_type(const struct measure *measure);

/* New text: `CPU time`, `page-faults`. */
char *measure_title(const struct measure *measure);

/* New text: `9.98 s`, `12.5 MiB`, or a bare number. */
char *measure_amount(const struct measure *measure, uint64_t weight);

/* The weight of the last digit of such a text. */
uint64_t measure_resolution(const struct measure *measure);
