#pragma once

#include "base/array.h"

/* It borrows the strings. */
typedef ARRAY(const char *) string_list;
