// A chain of calls with C++'s and Rust's symbols, which ends in a loop around the PLT.
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>

#define KEEP __attribute__((noinline, disable_tail_calls))

KEEP void newer(clock_t end) __asm__("_RNvCs1234_4shop5newer");
KEEP void older(clock_t end) __asm__("_ZN4shop4Cart5older17h0123456789abcdefE");

// Some processors never take an interrupt on a PLT's one jump. So its page is made to fault.
__attribute__((aligned(4096))) void newer(clock_t end)
{
	while (clock() < end)
		for (volatile long i = 0; i < 100;) {
			madvise((char *)newer - 2 * 4096L, 2 * 4096L, MADV_DONTNEED);
			i = labs(i) + 1;
		}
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
