/* short_lived COUNT: forks so many children in turn. Each fills 512 KiB, and exits. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define HUGE_PAGE (2 << 20) /* which takes one fault, and so is quicker */

int main(int argc, char **argv)
{
	char *area = mmap(NULL, 2 * (size_t)HUGE_PAGE, PROT_READ | PROT_WRITE,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (argc != 2 || area == MAP_FAILED)
		return 2;
	area += -(uintptr_t)area % HUGE_PAGE;
	madvise(area, HUGE_PAGE, MADV_HUGEPAGE);
	for (long left = strtol(argv[1], NULL, 10); left > 0; left--) {
		if (fork() == 0) {
			memset(area, 1, 512 << 10);
			_exit(0);
		}
		if (wait(NULL) < 0)
			return 1;
	}
	return 0;
}
