/* Built once as a program and once as a library. load.py makes copies, each with its own serial. */
#include "../workloads/spin.h"

#ifndef PERIOD
#define PERIOD 0.001
#endif

void specimen_SERIALNO(void);
void run(void);

__attribute__((noinline)) void specimen_SERIALNO(void)
{
	spin(PERIOD);
}

void run(void)
{
	specimen_SERIALNO();
}

int main(void)
{
	run();
	return 0;
}
