/* Tells the user what an interpreter will not show, once for each file. */
#pragma once

#include "base/interner.h"
#include "process/space.h"

/* `unopened` keeps the names of those that were told of and could not be opened. */
void warn_of_unreadable(const struct region *region, const char *problem,
			struct interner *unopened);

/* For one whose frames can be read. */
void warn_of_lacks(struct mapped_file *file);
