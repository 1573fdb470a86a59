#include <jansson.h>
#include <string.h>

#include "base/held.h"
#include "base/log.h"
#include "cli/arguments.h"
#include "cli/generate.h"

static const struct command commands[] = {
	{"record", FOR_RECORD, " [-- COMMAND...]",
	 "Take one profile: of the host, of some processes, or of a command", run_record},
	{"daemon", FOR_DAEMON, "", "Profile until stopped, and write one profile each interval",
	 run_daemon},
	{"top", FOR_TOP, "", "Show the hottest functions, live", run_top},
	{"report", FOR_REPORT, " INPUT...",
	 "Join, filter, compare and convert profiles, or a daemon's folder", run_report},
	{"dump", FOR_DUMP, "", "Show what every selected thread is doing now", run_dump},
	{"check", FOR_CHECK, "", "Say whether this host, and each Python on it, can be profiled",
	 run_check},
};

static void write_usage(FILE *out)
{
	fputs("Usage: brood COMMAND [options]\n\n"
	      "Profiles every Python process on the host, from its first sample.\n\n"
	      "Commands:\n",
	      out);
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		fprintf(out, "  %-8s %s\n", commands[i].name, commands[i].summary);
	fputs("\n`brood COMMAND --help` lists a command's options; `brood --version`, the version.\n",
	      out);
}

static int run_with_helpers(const struct command *command, const struct options *options)
{
	int failure = options->command ? EXIT_OWN_FAILURE : EXIT_FAILURE;
	int r = helpers_start(), status;

	if (r < 0)
		return log_failure(failure, "cannot start a process: %s",
				   shortage_explain_thread(r));
	/* The other commands say it in their output. */
	if (command->bit == FOR_DAEMON)
		helpers_warn_of_stalls();
	status = command->run(options);
	held_sweep_last(); /* or a helper that outlives brood would keep every file open */
	return helpers_stop() ? status : failure;
}

static int run(const struct command *command, char *const *arguments)
{
	cleanup(options_clear) struct options options = options_default(command->bit);

	if (arguments_parse(command, arguments, &options) < 0)
		return EXIT_USAGE;
	if (options.help) {
		arguments_help(command, stdout);
		return EXIT_SUCCESS;
	}
	/* The daemon has more of them to read first. */
	if (command->bit != FOR_DAEMON && options_check(&options) < 0)
		return EXIT_USAGE;
	log_set_verbose(options.verbose);
	return command->bit == FOR_REPORT ? command->run(&options)
					  : run_with_helpers(command, &options);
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
		return run_generate(argv[2],
				    &(struct command_table){commands, ARRAY_SIZE(commands)});
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		if (strcmp(argv[1], commands[i].name) == 0)
			return run(&commands[i], argv + 2);
	return log_failure(EXIT_USAGE, "there is no command '%s'. `brood --help` lists them",
			   argv[1]);
}
