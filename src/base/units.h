/* Time, sizes, and numbers as users write them. */
#pragma once

#include <stdint.h>
#include <time.h>

#define NS_PER_US UINT64_C(1000)
#define NS_PER_MS UINT64_C(1000000)
#define NS_PER_S UINT64_C(1000000000)

#define KIB(count) ((size_t)(count) << 10)
#define MIB(count) ((size_t)(count) << 20)
#define WORD sizeof(uint64_t) /* of a target */

#define TIMESTAMP_SIZE sizeof("20261225T051000Z")

/* 0 for the clock of a process that is gone. */
uint64_t clock_ns(clockid_t clock);

double ns_to_seconds(uint64_t ns);
struct timespec ns_to_timespec(uint64_t ns);
uint64_t timespec_to_ns(struct timespec time);

/* `30`, `500ms`, `10min`, `1.5 hours`, `1h30m` or `2w`. -EINVAL, or -ERANGE past a hundred years.
 */
int parse_duration(const char *text, uint64_t *ns);

/* `4096`, `500K`, `1.5G`, `20 MiB` or `1TB`, all in powers of 1024. -EINVAL, or -ERANGE. */
int parse_size(const char *text, uint64_t *bytes);

/* `99`, `1.5k` or `2M`, perhaps followed by the unit's name. -EINVAL, or -ERANGE. */
int parse_count(const char *text, const char *unit, uint64_t *number);

/* Decimal digits and nothing else. -EINVAL, or -ERANGE outside `least` to `most`. */
int parse_number(const char *text, uint64_t least, uint64_t most, uint64_t *number);

/* New text, in the largest unit that leaves no fraction: `90 minutes`, `2 GiB`, `2000 bytes`. */
char *describe_duration(uint64_t ns);
char *describe_size(uint64_t bytes);

/* A wall-clock time in UTC, as it stands in the names of files. */
void format_timestamp(uint64_t ns, char text[static TIMESTAMP_SIZE]);
