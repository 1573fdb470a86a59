/* embedding LIBRARY SOURCE: loads PyPy late, so that its thread-local variables are on the heap. */
#include <dlfcn.h>
#include <stdio.h>

int main(int argc, char **argv)
{
	void *library = argc == 3 ? dlopen(argv[1], RTLD_NOW | RTLD_GLOBAL) : NULL;
	int (*run)(int, char **) = library ? dlsym(library, "pypy_main_startup") : NULL;

	if (!run) {
		fprintf(stderr, "%s\n", dlerror());
		return 2;
	}
	return run(4, (char *[]){"/usr/bin/pypy3", "-S", "-c", argv[2], NULL});
}
