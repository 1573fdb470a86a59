/* Which stable release of Linux a kernel is, and whether profiling can hang it. */
#pragma once

#include <stdbool.h>

struct release {
	unsigned major, minor, patch;
};

/*
 * From `uname -r`, `uname -v` and Ubuntu's /proc/version_signature, which may be empty. All three
 * come from the running kernel, so a container's own distribution doesn't matter.
 */
struct release release_parse(const char *name, const char *build, const char *signature);

/* Whether reading user memory from an interrupt can deadlock, unless a vendor has mended that. */
bool release_can_deadlock(struct release release);
