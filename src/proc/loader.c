#include "proc/loader.h"

#include <string.h>

#include "base/array.h"
#include "base/text.h"

static const char *const loader_names[] = {"ld.so", "ld-linux", "ld-2.", "ld-musl", "libc.so"};

static const char *const options_with_values[] = {
	"--argv0",	   "--audit",	     "--glibc-hwcaps-mask", "--glibc-hwcaps-prepend",
	"--inhibit-rpath", "--library-path", "--preload",
};

static bool is_loader(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(loader_names); i++)
		if (text_after(name, loader_names[i]))
			return true;
	return false;
}

/* False for one that runs no program, or that isn't known and so may have a value. */
static bool skip_value(const char *option, struct cursor *arguments)
{
	for (size_t i = 0; i < ARRAY_SIZE(options_with_values); i++) {
		const char *rest = text_after(option, options_with_values[i]);

		if (rest)
			return *rest == '=' || (!*rest && cursor_string(arguments));
	}
	return strcmp(option, "--inhibit-cache") == 0 || strcmp(option, "--") == 0;
}

const char *loader_program(const char *name, struct cursor *arguments)
{
	struct cursor rest = *arguments;

	if (!is_loader(name) || !cursor_string(&rest))
		return NULL;
	for (;;) {
		struct cursor start = rest;
		const char *argument = cursor_string(&rest);

		if (!argument || !*argument)
			return NULL;
		if (!text_after(argument, "--")) {
			*arguments = start;
			return argument;
		}
		if (!skip_value(argument, &rest))
			return NULL;
	}
}
