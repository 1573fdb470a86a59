/* plugins SECONDS LIBRARY...: loads, runs and unloads each in turn. "-" pauses before the next. */
#include <dlfcn.h>
#include <err.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	setlinebuf(stdout);
	for (int i = 2; i < argc; i++) {
		bool pauses = strcmp(argv[i], "-") == 0;
		void *library = dlopen(argv[i += pauses], RTLD_NOW);
		double (*run)(double) = library ? dlsym(library, "run") : NULL;

		if (!run)
			errx(1, "%s", dlerror());
		if (pauses && puts("ready") >= 0)
			getchar();
		printf("{\"library\": \"%s\", \"pid\": %d, \"page\": %zu, \"seconds\": %f}\n",
		       argv[i], getpid(), (size_t)run / 4096, run(strtod(argv[1], NULL)));
		dlclose(library);
	}
	return 0;
}
