/* How far a server has got with a profile. The next request follows from this and the profile. */
#pragma once

#include <stdint.h>

/* A zeroed one is the start. */
struct progress {
	uint32_t samples;   /* that have been taken or refused */
	uint32_t parts;	    /* that those were in */
	uint32_t max_bytes; /* of a part, once the server has found one too large; or 0 */
};
