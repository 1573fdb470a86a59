#pragma once

#include <stdbool.h>
#include <sys/types.h>

struct user {
	uid_t uid;
	gid_t gid;
};

/* The user who called sudo, if that is how brood was started. */
bool sudo_caller(struct user *ret);
