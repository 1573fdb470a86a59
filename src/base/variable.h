/* Environment variables, as a file of them may have left them. */
#pragma once

/* New text, without line ends after it or quotes around it, as Docker's files leave. NULL if empty.
 */
char *variable_read(const char *name);
