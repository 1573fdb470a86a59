/*
 * runtimes dlopen|dlmopen ROUTES [HOME LIBPYTHON]...: has several Pythons in one process, which
 * call each other by `sys.enter(number, code)`. Each of the comma-separated routes gets a thread;
 * see routes.py. An empty LIBPYTHON stands for a Python that has loaded this file and called
 * main().
 */
#include <dlfcn.h>
#include <err.h>
#include <locale.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MOST 16
#define KEYS_APART 8
#define METH_VARARGS 1

#define CALL(library, type, name, ...) ((type(*)())dlsym(library, name))(__VA_ARGS__)

static void *libraries[MOST];
static __thread void *current;

static void run(int number, const char *code)
{
	void *caller = current, *library = libraries[number];
	int state;

	/* A C library in another namespace has not seen this thread start. */
	CALL(library, locale_t, "uselocale", LC_GLOBAL_LOCALE);
	state = CALL(library, int, "PyGILState_Ensure");
	current = library;
	if (CALL(library, int, "PyRun_SimpleStringFlags", code, NULL) != 0)
		exit(1);
	current = caller;
	CALL(library, void, "PyGILState_Release", state);
}

static void *enter(void *self, void *arguments)
{
	int (*parse)(void *, const char *, ...) = dlsym(current, "PyArg_ParseTuple");
	void *(*build)(const char *, ...) = dlsym(current, "Py_BuildValue");
	const char *code;
	void *state;
	int number;

	(void)self;
	if (!parse(arguments, "is", &number, &code))
		return NULL;
	state = CALL(current, void *, "PyEval_SaveThread");
	run(number, code);
	CALL(current, void, "PyEval_RestoreThread", state);
	return build("");
}

static void *start(const char *how, int number, const char *home, const char *path)
{
	int is_apart = strcmp(how, "dlmopen") == 0;
	pthread_key_t key;
	void *library;

	setenv("PYTHONHOME", home, 1);
	library = is_apart ? dlmopen(LM_ID_NEWLM, path, RTLD_NOW) : dlopen(path, RTLD_NOW);
	if (!library)
		errx(1, "%s", dlerror());
	/* Each C library would hand out the same keys, for the same slots. */
	for (int i = 0; is_apart && i < (number + 1) * KEYS_APART; i++)
		CALL(library, int, "pthread_key_create", &key, NULL);
	CALL(library, void, "Py_InitializeEx", 0);
	CALL(library, void, "PyEval_InitThreads");
	CALL(library, void *, "PyEval_SaveThread");
	return library;
}

static void provide_enter(void *library)
{
	static struct {
		const char *name;
		void *(*function)(void *, void *);
		int flags;
		const char *doc;
	} method = {"enter", enter, METH_VARARGS, NULL};
	int state = CALL(library, int, "PyGILState_Ensure");

	CALL(library, int, "PySys_SetObject", method.name,
	     CALL(library, void *, "PyCFunction_NewEx", &method, NULL, NULL));
	CALL(library, void, "PyGILState_Release", state);
}

static void *follow(void *route)
{
	char code[256];

	snprintf(code, sizeof(code), "import routes; routes.follow('%s', [])", (char *)route + 1);
	run(*(char *)route - '0', code);
	return NULL;
}

int main(int argc, char **argv)
{
	char *routes = strdup(argv[2]), *first = strsep(&routes, ",");
	pthread_t threads[MOST];
	int count = 0;

	setenv("PYTHONPATH", ".", 1);
	for (int i = 0; 4 + 2 * i < argc; i++) {
		const char *home = argv[3 + 2 * i], *path = argv[4 + 2 * i];

		libraries[i] = *path ? start(argv[1], i, home, path) : dlopen(NULL, RTLD_NOW);
		provide_enter(libraries[i]);
		run(i, "import routes");
	}
	while (routes)
		pthread_create(&threads[count++], NULL, follow, strsep(&routes, ","));
	follow(first);
	while (count)
		pthread_join(threads[--count], NULL);
	free(first);
	return 0;
}
