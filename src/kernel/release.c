#include "kernel/release.h"

#include <linux/version.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/text.h"

/* Moves past the digits and a dot. Gives 0 where there are none. */
static unsigned take_number(const char **text)
{
	size_t digits = strspn(*text, DIGITS);
	unsigned number = digits ? strtoul(*text, NULL, 10) : 0;

	*text += digits + ((*text)[digits] == '.');
	return number;
}

/* The highest Z of the words in a text that start with "X.Y.Z", perhaps after a Debian epoch. */
static unsigned highest_patch(const char *text, struct release release)
{
	char series[32];
	int length = snprintf(series, sizeof(series), "%u.%u.", release.major, release.minor);
	unsigned patch = 0;

	for (const char *gap = text; (gap = strpbrk(gap, " :")); gap++)
		if (strncmp(gap + 1, series, length) == 0)
			patch = MAX(patch, (unsigned)strtoul(gap + 1 + length, NULL, 10));
	return patch;
}

struct release release_parse(const char *name, const char *build, const char *signature)
{
	struct release release;

	release.major = take_number(&name);
	release.minor = take_number(&name);
	release.patch = take_number(&name);
	/* Debian and Ubuntu call every release of a series X.Y.0. */
	if (!release.patch)
		release.patch =
			MAX(highest_patch(build, release), highest_patch(signature, release));
	return release;
}

/*
 * Since commit 0aef499f3172, hardened usercopy looks a vmalloc address up under vmap_area_lock, and
 * BPF's maps and stacks are at such addresses. A sample that interrupts the lock's holder spins for
 * good. Commit d319f344561d skips the look-up; 5.19, 6.0 and 6.2 had ended by then.
 */
bool release_can_deadlock(struct release release)
{
	unsigned code = KERNEL_VERSION(release.major, release.minor, release.patch);

	return (code >= KERNEL_VERSION(5, 19, 0) && code < KERNEL_VERSION(6, 1, 36)) ||
	       (code >= KERNEL_VERSION(6, 2, 0) && code < KERNEL_VERSION(6, 3, 10));
}
