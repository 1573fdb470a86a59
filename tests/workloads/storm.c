/* storm SECONDS: forks and runs /bin/true for that long, and prints how often it did a second. */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec + time.tv_nsec / 1e9;
}

static void run_true(void)
{
	pid_t child = fork();
	int status;

	if (child == 0) {
		execl("/bin/true", "true", NULL);
		_exit(127);
	}
	if (child < 0 || waitpid(child, &status, 0) < 0 || status != 0)
		errx(EXIT_FAILURE, "cannot run /bin/true");
}

int main(int argc, char **argv)
{
	double seconds = argc == 2 ? strtod(argv[1], NULL) : 0, start = now();
	long runs = 0;

	if (seconds <= 0)
		errx(2, "usage: storm SECONDS");
	for (; now() < start + seconds; runs++)
		run_true();
	printf("%f\n", runs / (now() - start));
}
