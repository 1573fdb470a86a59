/* Taking out of paths the versions that a deployment has changed. */
#pragma once

#include <stdbool.h>

#include "base/array.h"
#include "report/side.h"

/* Components of a path beyond this many are compared as they are. */
#define MAX_PATH_DEPTH 32

struct versioned_path {
	char *text;
	unsigned sides;
	bool is_native; /* then its base name may hold a version too */
};

typedef ARRAY(struct versioned_path) versioned_path_list;

/*
 * Puts `0` for the versions in `releases/7`, `shop-1.2.0`, `python3.12` or `libssl.so.3`, so that
 * such siblings become equal. They stay apart if both sides have all of them, since nothing was
 * replaced, and if one side has none.
 */
void versions_blank(versioned_path_list *paths);
