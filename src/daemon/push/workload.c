#include "daemon/push/workload.h"

#include <fnmatch.h>
#include <stdbool.h>
#include <string.h>

#include "base/alloc.h"

#define NUMBER "+([0-9])"
#define FIVE(pattern) pattern pattern pattern pattern pattern

/* Kubernetes' random letters have no vowels, and a template's hash uses ten of them. */
#define RANDOM FIVE("[bcdfghjklmnpqrstvwxz2456789]")
#define HASH FIVE("[456789bcdf]") "+([456789bcdf])"
#define MINUTES "[23]" FIVE("[0-9]") "[0-9][0-9]" /* since 1970 */

/* A longer name is cut, to leave room for the random letters. */
#define MAX_POD_NAME 63
#define RANDOM_LETTERS 5

/* After a count and perhaps a socket's cookie: two addresses, or a peer's PID and UID. */
#define CONNECTION                                                                 \
	"*@" NUMBER "-?(" NUMBER "-)@(*:" NUMBER "-*:" NUMBER "|+([0-9_])-" NUMBER \
	"|unknown).service"
#define NAMELESS_JOB "run-@(u" NUMBER "|r+([0-9a-f])|p" NUMBER "-i" NUMBER ").service"

static bool matches(const char *pattern, const char *text)
{
	return fnmatch(pattern, text, FNM_EXTMATCH) == 0;
}

/* Cuts off what follows the last dash, if that matches. */
static bool cut_ending(char *name, const char *pattern)
{
	char *dash = strrchr(name, '-');

	if (!dash || dash == name || !matches(pattern, dash + 1))
		return false;
	*dash = '\0';
	return true;
}

char *workload_of_pod(const char *pod, enum workload_kind *kind)
{
	char *name = xstrdup(pod);

	*kind = WORKLOAD_OTHER;
	if (cut_ending(name, RANDOM)) {
		if (cut_ending(name, HASH))
			*kind = WORKLOAD_DEPLOYMENT;
		else if (cut_ending(name, MINUTES))
			*kind = WORKLOAD_CRON_JOB;
	} else if (strlen(name) == MAX_POD_NAME &&
		   matches(RANDOM, name + MAX_POD_NAME - RANDOM_LETTERS)) {
		name[MAX_POD_NAME - RANDOM_LETTERS] = '\0';
		cut_ending(name, "+([456789bcdf])");
	} else {
		cut_ending(name, NUMBER);
	}
	return name;
}

char *workload_of_unit(const char *unit)
{
	if (matches(CONNECTION, unit))
		return xasprintf("%.*s@.service", (int)strcspn(unit, "@"), unit);
	return xstrdup(matches(NAMELESS_JOB, unit) ? "run.service" : unit);
}
