/* loader LIBPYTHON KEYS ARGUMENT...: becomes Python only after it has run for a while as C.
 * It first takes KEYS pthread keys, which pushes Python's own out of the usual slot. */
#include <dlfcn.h>
#include <err.h>
#include <pthread.h>
#include <stdlib.h>

#include "spin.h"

int main(int argc, char **argv)
{
	int (*python_main)(int, char **);
	pthread_key_t key;
	void *library;

	for (long keys = strtol(argv[2], NULL, 10); keys > 0; keys--)
		pthread_key_create(&key, NULL);
	spin(0.05);

	library = dlopen(argv[1], RTLD_NOW | RTLD_GLOBAL);
	if (!library)
		errx(1, "%s", dlerror());
	python_main = dlsym(library, "Py_BytesMain");
	argv[2] = argv[0];
	return python_main(argc - 2, argv + 2);
}
