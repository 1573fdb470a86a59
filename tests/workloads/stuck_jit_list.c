/* Its list of JIT objects starts in a page that userfaultfd never delivers. A fork has it read. */
#include <linux/userfaultfd.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define PAGE 4096

/* NOLINTNEXTLINE(*-reserved-identifier,cert-*): the name is the interface */
struct {
	uint32_t version, action;
	void *relevant, *first;
} __jit_debug_descriptor = {.version = 1};

int main(void)
{
	void *page = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct uffdio_register range = {.range = {(uintptr_t)page, PAGE},
					.mode = UFFDIO_REGISTER_MODE_MISSING};
	int faults = (int)syscall(SYS_userfaultfd, 0);
	char go;

	if (ioctl(faults, UFFDIO_API, &(struct uffdio_api){.api = UFFD_API}) < 0 ||
	    ioctl(faults, UFFDIO_REGISTER, &range) < 0 ||
	    mmap(NULL, PAGE, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) ==
		    MAP_FAILED)
		return 1;
	__jit_debug_descriptor.first = page;

	if (fork() == 0)
		_exit(0);
	dprintf(STDOUT_FILENO, "ready\n");
	return read(STDIN_FILENO, &go, 1) < 0;
}
