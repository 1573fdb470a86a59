/* usage: restarting LIBPYTHON SOURCE...   Runs each source in a Python that is started afresh. */
#include <dlfcn.h>

int main(int count, char **arguments)
{
	void *python = dlopen(arguments[1], RTLD_NOW | RTLD_GLOBAL);
	void (*initialize)(void) = dlsym(python, "Py_Initialize");
	int (*run)(const char *source) = dlsym(python, "PyRun_SimpleString");
	void (*finalize)(void) = dlsym(python, "Py_Finalize");

	for (int i = 2; i < count; i++) {
		initialize();
		if (run(arguments[i]))
			return 1;
		finalize();
	}
	return 0;
}
