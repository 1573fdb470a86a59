/*
 * usage: restarting LIBPYTHON PyRun_SimpleString|Py_BytesMain SOURCE...
 * Runs each source in a Python that is started afresh.
 */
#include <dlfcn.h>
#include <string.h>

static int run_as_string(void *python, char *source)
{
	void (*initialize)(void) = dlsym(python, "Py_Initialize");
	int (*run)(const char *source) = dlsym(python, "PyRun_SimpleString");
	void (*finalize)(void) = dlsym(python, "Py_Finalize");
	int status;

	initialize();
	status = run(source);
	finalize();
	return status;
}

static int run_as_main(void *python, char *source)
{
	int (*run)(int count, char **arguments) = dlsym(python, "Py_BytesMain");

	return run(4, (char *[]){"python", "-S", "-c", source, NULL});
}

int main(int count, char **arguments)
{
	void *python = dlopen(arguments[1], RTLD_NOW | RTLD_GLOBAL);
	int is_main = strcmp(arguments[2], "Py_BytesMain") == 0;

	for (int i = 3; i < count; i++)
		if ((is_main ? run_as_main : run_as_string)(python, arguments[i]))
			return 1;
	return 0;
}
