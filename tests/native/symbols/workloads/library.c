/* A library whose time all goes to one chain of calls: work, hidden, inlined. */
#include <time.h>

void work(double seconds);
int neighbour(void);

__attribute__((always_inline)) static inline void inlined(void)
{
	__asm__ volatile("mov $1000000, %%ecx; 1: loop 1b" ::: "rcx"); /* the hot line */
}

/* Stripped of its own name, `hidden` lies right after this one's. */
int neighbour(void)
{
	return 1;
}

__attribute__((noinline)) static void hidden(clock_t end)
{
	while (clock() < end)
		inlined(); /* the inlined call */
}

void work(double seconds)
{
	hidden(clock() + (clock_t)(seconds * CLOCKS_PER_SEC)); /* the real call */
	__asm__ volatile("");				       /* so that it is no jump */
}
