#include "base/sudo.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/units.h"

bool sudo_caller(struct user *ret)
{
	const char *uid_text = getenv("SUDO_UID"), *gid_text = getenv("SUDO_GID");
	uint64_t uid, gid;

	if (geteuid() != 0 || !uid_text || !gid_text ||
	    parse_number(uid_text, 1, UINT32_MAX - 1, &uid) < 0 ||
	    parse_number(gid_text, 0, UINT32_MAX - 1, &gid) < 0)
		return false;
	*ret = (struct user){uid, gid};
	return true;
}
