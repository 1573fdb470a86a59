#include <jansson.h>
#include <string.h>

#include "base/log.h"
#include "cli/command_line.h"
#include "cli/generate.h"

static void write_usage(FILE *out)
{
	fputs("Usage: brood COMMAND [options]\n\n"
	      "Profiles every Python process on the host, from its first sample.\n\n"
	      "Commands:\n",
	      out);
	command_each(command)
		fprintf(out, "  %-8s %s\n", command->name, command->summary);
	fputs("\n`brood COMMAND --help` lists a command's options; `brood --version`, the version.\n",
	      out);
}

static int run(const struct command *command, char *const *words)
{
	struct command_line line = {.command = command, .words = words};

	return command_line_end(&line, command->run(&line));
}

int main(int argc, char **argv)
{
	json_set_alloc_funcs(xmalloc, free); /* or it leaves out what it has no room for */
	if (argc < 2) {
		write_usage(stderr);
		return EXIT_USAGE;
	}
	if (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0 ||
	    strcmp(argv[1], "help") == 0) {
		write_usage(stdout);
		return EXIT_SUCCESS;
	}
	if (strcmp(argv[1], "--version") == 0) {
		puts("brood " BROOD_VERSION);
		return EXIT_SUCCESS;
	}
	if (strcmp(argv[1], "--generate") == 0)
		return generate_run(argv[2]);
	command_each(command)
		if (strcmp(argv[1], command->name) == 0)
			return run(command, argv + 2);
	return log_failure(EXIT_USAGE, "there is no command '%s'. `brood --help` lists them",
			   argv[1]);
}
