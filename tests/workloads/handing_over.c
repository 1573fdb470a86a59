/*
 * usage: handing_over LIBPYTHON SOURCE...
 * Runs each source on a thread of its own, under a state that the main thread has made: the first
 * under the one that Python started with. The main thread is busy in C meanwhile.
 */
#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "spin.h"

#define MOST 8
#define CALL(type, name, ...) ((type(*)())dlsym(python, name))(__VA_ARGS__)

struct job {
	pthread_t thread;
	void *state;
	const char *source;
};

static void *python;
static atomic_int unfinished;

static void *run(void *context)
{
	const struct job *job = context;

	CALL(void, "PyEval_RestoreThread", job->state);
	if (CALL(int, "PyRun_SimpleStringFlags", job->source, NULL))
		exit(1);
	CALL(void *, "PyEval_SaveThread");
	unfinished--;
	return NULL;
}

__attribute__((noinline)) static void keep_busy(void)
{
	while (unfinished)
		spin(0.001);
}

int main(int count, char **arguments)
{
	struct job jobs[MOST];

	python = dlopen(arguments[1], RTLD_NOW | RTLD_GLOBAL);
	CALL(void, "Py_InitializeEx", 0);
	CALL(void, "PyEval_InitThreads");
	CALL(int, "PyRun_SimpleStringFlags", "import sys, truth; truth.spin(0.02)", NULL);
	CALL(int, "PyRun_SimpleStringFlags", "getattr(sys, 'setcheckinterval', id)(500000)", NULL);
	jobs[0].state = CALL(void *, "PyEval_SaveThread");
	for (int i = 1; i < count - 2; i++)
		jobs[i].state =
			CALL(void *, "PyThreadState_New", CALL(void *, "PyInterpreterState_Head"));

	unfinished = count - 2;
	for (int i = 0; i < count - 2; i++) {
		jobs[i].source = arguments[2 + i];
		pthread_create(&jobs[i].thread, NULL, run, &jobs[i]);
	}
	keep_busy();
	return 0;
}
