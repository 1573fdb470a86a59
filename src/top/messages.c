#include "top/messages.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"

#define MAX_HELD 50

struct messages {
	FILE *diverted;
	int original_fd;
	char *held[MAX_HELD]; /* a ring */
	size_t count;
};

int messages_divert(struct messages **ret)
{
	autoclose int original = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0);
	int ends[2];

	/* No thread may ever wait for the screen, so a full pipe drops what comes. */
	if (original < 0 || pipe2(ends, O_CLOEXEC | O_NONBLOCK) < 0)
		return -errno;
	dup2(ends[1], STDERR_FILENO);
	close(ends[1]);

	*ret = xnew(struct messages);
	(*ret)->original_fd = TAKE_FD(original);
	(*ret)->diverted = fdopen(ends[0], "r");
	if (!(*ret)->diverted)
		out_of_memory();
	return 0;
}

int messages_fd(const struct messages *messages)
{
	return fileno(messages->diverted);
}

char *messages_read(struct messages *messages)
{
	autofree char *line = NULL, *newest = NULL;
	size_t capacity = 0;

	clearerr(messages->diverted);
	while (getline(&line, &capacity, messages->diverted) > 0) {
		const char *text = text_after(line, "brood: ") ?: line;

		free(TAKE(newest, text_printable(text, strcspn(text, "\n"))));
		if (isatty(messages->original_fd))
			free(TAKE(messages->held[messages->count % MAX_HELD], xstrdup(line)));
		else
			dprintf(messages->original_fd, "%s", line);
		messages->count++;
	}
	return TAKE_PTR(newest);
}

void messages_undivert(const struct messages *messages)
{
	dup2(messages->original_fd, STDERR_FILENO);
}

void messages_release(struct messages *messages)
{
	if (!messages)
		return;
	messages_undivert(messages);
	free(messages_read(messages));
	for (size_t i = 0; i < MAX_HELD; i++) {
		autofree char *line = messages->held[(messages->count + i) % MAX_HELD];

		if (line)
			fputs(line, stderr);
	}
	fclose(messages->diverted);
	closep(&messages->original_fd);
	free(messages);
}
