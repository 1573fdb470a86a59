/* A part of game.c that is linked after Python. */
#include "spin.h"

double render(void);

static __attribute__((noinline)) double shade(void)
{
	return spin(0.15);
}

double render(void)
{
	return shade();
}
