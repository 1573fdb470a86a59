// A chain of calls with C++'s and Rust's symbols, which ends in a loop around the PLT.
#include <stdlib.h>
#include <time.h>

#define KEEP __attribute__((noinline, disable_tail_calls))

KEEP void newer(clock_t end) __asm__("_RNvCs1234_4shop5newer");
KEEP void older(clock_t end) __asm__("_ZN4shop4Cart5older17h0123456789abcdefE");

void newer(clock_t end)
{
	while (clock() < end)
		for (volatile long i = 0; i < 100000;)
			i = labs(i) + 1;
}

void older(clock_t end)
{
	newer(end);
}

namespace shop
{
template <typename Price> struct Cart {
	KEEP void total(Price seconds) const
	{
		older(clock() + seconds * CLOCKS_PER_SEC);
	}
};
} // namespace shop

extern "C" KEEP void work(double seconds)
{
	shop::Cart<double>().total(seconds);
}
