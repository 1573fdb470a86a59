/* What a variable holds, as text. Nothing is followed beyond the object itself. */
#pragma once

#include "runtime/cpython/target.h"

#define MAX_VALUE_LENGTH 60 /* characters, or bytes, of a string */

/*
 * New printable text. None, booleans, numbers and the start of strings and bytes read as repr()
 * gives them. Anything else, a subclass of those too, is its type's name in angle brackets.
 */
char *value_text(struct target *target, uint64_t object);
