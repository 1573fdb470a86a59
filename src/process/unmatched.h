/* Telling the user of a selection that matches nothing yet, which may be a typing mistake. */
#pragma once

#include "process/scopes.h"

/* One warning for each such part of the selector, with the names of what is running instead. */
void warn_of_unmatched(const struct selector *selector, const struct scope *table);
