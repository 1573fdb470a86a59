/* A library for calling_library.py. */
#include "spin.h"

void crunch(void);

void crunch(void)
{
	spin(0.0002);
}
