#include "process/live_name.h"

#include <string.h>

#include "base/text.h"
#include "proc/proc.h"
#include "records.h"
#include "runtime/title.h"

char *process_live_name(pid_t pid, pid_t tid)
{
	char comm[COMM_SIZE + 1] = "", arguments[MAX_ARGUMENT_BYTES];
	ssize_t size = proc_read(pid, "comm", comm, COMM_SIZE);
	autofree char *title = NULL;

	if (size > 0)
		comm[size - 1] = '\0';
	size = proc_arguments(tid, arguments, sizeof(arguments));
	title = process_title(comm, cursor_of(arguments, size < 0 ? 0 : size)) ?: xstrdup(comm);
	return text_printable(title, strlen(title));
}
