#include "record/child.h"

#include <errno.h>
#include <grp.h>
#include <pwd.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/log.h"
#include "base/sudo.h"
#include "record/caller.h"

static int check_program(const char *path)
{
	struct stat status;

	if (stat(path, &status) < 0)
		return -errno;
	if (S_ISDIR(status.st_mode))
		return -EISDIR;
	return access(path, X_OK) < 0 ? -errno : 0;
}

/* As execvp() would, but ahead of time, so that the file can be read before it runs. */
static int find_program(const char *name, const char *folders, char **ret)
{
	autofree char *search = xstrdup(folders);
	int error = -ENOENT;

	if (strchr(name, '/')) {
		error = check_program(name);
		if (error == 0)
			*ret = xstrdup(name);
		return error;
	}
	for (char *rest = search, *folder; *name && (folder = strsep(&rest, ":"));) {
		autofree char *path = xasprintf("%s/%s", *folder ? folder : ".", name);
		int r = check_program(path);

		if (r == 0) {
			*ret = TAKE_PTR(path);
			return 0;
		}
		if (r == -EACCES)
			error = r;
	}
	return error;
}

static int refuse(const char *name, int error)
{
	if (error != -ENOENT)
		return log_failure(
			EXIT_CANNOT_RUN,
			"cannot run %s: %s. COMMAND must be a program that its user may execute",
			name, strerror(-error));
	return log_failure(
		EXIT_NOT_FOUND,
		"cannot run %s: it was not found, or its interpreter was not. Give its full path%s",
		name, getenv("SUDO_UID") ? ", since sudo may have a PATH of its own" : "");
}

static bool become(const struct user *user)
{
	const struct passwd *account = getpwuid(user->uid);

	if (account) {
		setenv("HOME", account->pw_dir, 1);
		setenv("USER", account->pw_name, 1);
		setenv("LOGNAME", account->pw_name, 1);
	}
	return (account ? initgroups(account->pw_name, user->gid) : setgroups(0, NULL)) == 0 &&
	       setgid(user->gid) == 0 && setuid(user->uid) == 0;
}

__attribute__((noreturn)) static void
wait_and_exec(int socket, const char *path, char *const *command, const variable_list *variables)
{
	struct user caller;
	int error = sudo_caller(&caller) && !become(&caller) ? errno : 0;
	char go;

	if (read(socket, &go, 1) != 1)
		_exit(EXIT_OWN_FAILURE);
	if (!error) {
		array_each(variable, variables)
			putenv(*variable);
		execvp(path, command);
		error = errno;
	}
	send(socket, &error, sizeof(error), MSG_NOSIGNAL);
	_exit(EXIT_CANNOT_RUN);
}

int child_prepare(struct child *child, char *const *command)
{
	cleanup(variables_clear) variable_list variables = caller_variables();
	int sockets[2], r = find_program(command[0], caller_path(&variables), &child->path);

	if (r < 0)
		return refuse(command[0], r);

	signal(SIGCHLD, SIG_DFL); /* if it were ignored there would be no status to collect */
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) < 0 ||
	    (child->pid = fork()) < 0)
		return log_failure(EXIT_OWN_FAILURE, "cannot start %s: %s", command[0],
				   strerror(errno));
	close(sockets[child->pid ? 1 : 0]);
	if (child->pid == 0)
		wait_and_exec(sockets[1], child->path, command, &variables);
	child->socket = sockets[0];
	return 0;
}

int child_release(struct child *child)
{
	autoclose int socket = TAKE_FD(child->socket);
	int error;

	log_info("starting %s", child->path);
	send(socket, "", 1, MSG_NOSIGNAL);
	if (read(socket, &error, sizeof(error)) != sizeof(error))
		return 0;
	waitpid(child->pid, NULL, 0);
	return refuse(child->path, -error);
}

int child_status(struct child *child)
{
	int status;

	if (child->status < 0 && waitpid(child->pid, &status, WNOHANG) == child->pid)
		child->status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
	return child->status;
}

void child_clear(struct child *child)
{
	if (child->socket >= 0) {
		close(child->socket);
		waitpid(child->pid, NULL, 0);
	}
	free(child->path);
	*child = CHILD_NONE;
}
