/* Passes once through each kind of frame that is hard to unwind. */
#include <alloca.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define OPAQUE __attribute__((noinline))

void like_openblas(void (*callback)(void));
void like_openssl(void (*callback)(void), long words);
void forgets_its_pushes(void);

static volatile int sink;

static OPAQUE void read_clock(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	sink += now.tv_nsec & 1;
}

static int compare(const void *a, const void *b)
{
	return *(const int *)a - *(const int *)b;
}

static OPAQUE void sort_and_print(void)
{
	int numbers[] = {5, 3, 9, 1, 7, 2};
	char text[64];

	qsort(numbers, sizeof(numbers) / sizeof(*numbers), sizeof(*numbers), compare);
	sink += snprintf(text, sizeof(text), "%d %s %.3f", numbers[0], "and", 1.0 / numbers[2]);
}

/* Alignment and alloca together make gcc keep the frame's address in a place of its own. */
static OPAQUE void realign(size_t size)
{
	_Alignas(64) volatile char aligned[64];
	volatile char *more = alloca(size);

	aligned[0] = more[0] = 1;
	read_clock();
	sink += aligned[0] + more[0];
}

static void on_signal(int number)
{
	realign(number);
	sink++;
}

static void *in_thread(void *argument)
{
	sort_and_print();
	return argument;
}

static OPAQUE __attribute__((noreturn)) void leave(void)
{
	read_clock();
	exit(0);
}

int main(void)
{
	pthread_t thread;
	pid_t child;

	sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_signal}, NULL);
	raise(SIGUSR1);

	pthread_create(&thread, NULL, in_thread, NULL);
	pthread_join(thread, NULL);

	child = vfork();
	if (child == 0)
		_exit(0);
	waitpid(child, NULL, 0);

	like_openblas(read_clock);
	like_openssl(read_clock, 20);
	forgets_its_pushes();
	leave();
}
