/* Preloaded into a sanitized brood, it commits the fault that $FAULT names. */
#include <limits.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile int number = INT_MAX;
static char *volatile block;

static void *set_number(void *unused)
{
	number = 0;
	return unused;
}

static void race(void)
{
	pthread_t thread;

	pthread_create(&thread, NULL, set_number, NULL);
	usleep(10000); /* orders nothing, but TSan can miss two writes at the very same moment */
	set_number(NULL);
	pthread_join(thread, NULL);
}

static void overflow_in_child(void)
{
	block = malloc(1);
	if (fork() == 0)
		_exit(block[1]);
	wait(NULL);
}

__attribute__((constructor)) static void commit(void)
{
	const char *fault = getenv("FAULT") ?: "";

	if (strcmp(fault, "race") == 0)
		race();
	if (strcmp(fault, "overflow in a child") == 0)
		overflow_in_child();
	if (strcmp(fault, "undefined") == 0)
		number++;
	for (int i = 0; strcmp(fault, "leak") == 0 && i < 100; i++)
		block = malloc(1);
}
