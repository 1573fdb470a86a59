#include "record/caller.h"

#include <fnmatch.h>
#include <string.h>
#include <unistd.h>

#include "base/cursor.h"
#include "base/sudo.h"
#include "base/text.h"
#include "base/units.h"
#include "proc/proc.h"

/* The most that the kernel lets a program start with. */
#define MAX_BYTES MIB(6)

#define CHOOSES_PYTHON "@(VIRTUAL_ENV|CONDA_*|PYENV_*|PYTHON*)"

void variables_clear(variable_list *variables)
{
	array_free_deep(variables);
}

static const char *own_path(void)
{
	return getenv("PATH") ?: "/usr/bin:/bin";
}

static struct cursor read_parent(const char *name, char *buffer)
{
	ssize_t size = proc_read(getppid(), name, buffer, MAX_BYTES);

	return cursor_of(buffer, size < 0 ? 0 : size);
}

/* A caller's PATH must never choose what runs as another user. */
static bool runs_as_caller(void)
{
	struct user caller;

	return sudo_caller(&caller) || strcmp(getenv("SUDO_UID") ?: "", "0") == 0;
}

static bool is_child_of_plain_sudo(char *buffer)
{
	struct cursor words = read_parent("comm", buffer);

	if (words.left != strlen("sudo\n") || memcmp(buffer, "sudo\n", words.left) != 0)
		return false;
	words = read_parent("cmdline", buffer);
	for (const char *word; (word = cursor_string(&words));)
		if (text_after(word, "PATH="))
			return false;
	return true;
}

variable_list caller_variables(void)
{
	autofree char *buffer = NULL;
	variable_list variables = {};
	struct cursor all;

	if (!runs_as_caller() || !proc_is_ours())
		return variables;
	buffer = xmalloc(MAX_BYTES);
	if (!is_child_of_plain_sudo(buffer))
		return variables;

	all = read_parent("environ", buffer);
	for (const char *variable; (variable = cursor_string(&all));) {
		autofree char *name = xstrndup(variable, strcspn(variable, "="));

		/* sudo's PATH comes last, since it may have more, such as /usr/sbin. */
		if (strcmp(name, "PATH") == 0)
			array_push(&variables, xasprintf("%s:%s", variable, own_path()));
		else if (fnmatch(CHOOSES_PYTHON, name, FNM_EXTMATCH) == 0 && !getenv(name))
			array_push(&variables, xstrdup(variable));
	}
	return variables;
}

const char *caller_path(const variable_list *variables)
{
	array_each(variable, variables)
		if (text_after(*variable, "PATH="))
			return *variable + strlen("PATH=");
	return own_path();
}
