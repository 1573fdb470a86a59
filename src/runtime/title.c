#include "runtime/title.h"

#include <string.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "base/text.h"
#include "proc/loader.h"
#include "runtime/runtime.h"

/* python, python3.13t, platform-python; not python-lsp-server. */
static bool is_python(const char *name)
{
	const struct runtime *runtime;
	const char *rest;

	name = text_after(name, "platform-") ?: name;
	runtime = runtime_of_program(name);
	rest = runtime ? name + strlen(runtime->program) : NULL;
	return rest && (!rest[strspn(rest, "0123456789.dmtu")] || text_ends_with(rest, "-dbg"));
}

/* The last part of a path, unless that says nothing. */
static char *script_title(const char *path)
{
	size_t end = strlen(path), start;

	if (text_ends_with(path, "/__main__.py"))
		end -= strlen("/__main__.py");
	while (end > 1 && path[end - 1] == '/')
		end--;
	for (start = end; start > 0 && path[start - 1] != '/';)
		start--;
	return xstrndup(path + start, end - start);
}

/* The program text may have been cut short, and then has no NUL. */
static bool starts_worker(struct cursor text)
{
	static const char import[] = "from multiprocessing.";

	return memmem(text.next, strnlen((const char *)text.next, MIN(text.left, 64)), import,
		      strlen(import));
}

/* Reads Python's options as it does, up to the one that says what to run. */
static char *python_title(const char *comm, struct cursor arguments)
{
	const char *argument;

	while ((argument = cursor_string(&arguments)) && argument[0] == '-' && argument[1]) {
		const char *option = argument + strcspn(argument, "cmWXQ"), *value;

		if (strcmp(argument, "--") == 0) {
			argument = cursor_string(&arguments);
			break;
		}
		if (strcmp(argument, "--check-hash-based-pycs") == 0 ||
		    strcmp(argument, "--jit") == 0)
			cursor_string(&arguments);
		if (argument[1] == '-' || !*option)
			continue;

		if (*option == 'c' && !option[1] && starts_worker(arguments))
			return NULL;
		value = option[1] ? option + 1 : cursor_string(&arguments);
		if (*option == 'm' && value && *value)
			return xstrdup(value);
		if (*option == 'c' || *option == 'm')
			return xstrdup(comm);
	}
	return argument && *argument && strcmp(argument, "-") != 0 ? script_title(argument)
								   : xstrdup(comm);
}

char *process_title(const char *comm, struct cursor arguments)
{
	const char *loaded = loader_program(comm, &arguments);

	if (loaded)
		comm = path_basename(loaded);
	if (is_python(comm) && cursor_string(&arguments))
		return python_title(comm, arguments);

	/* The whole name is the program's, or after `#!` and perhaps an option, the script's. */
	for (int i = 0; i < 3 && strlen(comm) == COMM_SIZE - 1; i++) {
		const char *name = path_basename(cursor_string(&arguments) ?: "");

		if (text_after(name, comm) && !strchr(name, ' '))
			return xstrdup(name);
	}
	return xstrdup(comm);
}
