/* For JSON that is streamed in pieces, since a whole would hold an object for every number. */
#pragma once

#include <jansson.h>

/* Takes over the value, whose texts must be printable, as a profile's are. Returns new text. */
char *json_text(json_t *value, size_t flags);
