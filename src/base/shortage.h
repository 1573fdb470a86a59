/* Running out of descriptors or of memory, and the words for it. */
#pragma once

#include <stddef.h>

/*
 * Raises the limit on descriptors as far as it may go, and looks whether so many of them and so
 * much address space are free. Returns NULL, or new text that says what is missing.
 */
char *shortage_ahead(size_t descriptors, size_t bytes);

/* The cause and its cure, if the negative errno is a shortage. Otherwise NULL. */
const char *shortage_explain(int error);

/* The same for a thread that could not be started, and never NULL. */
const char *shortage_explain_thread(int error);

/* Says so, and ends the process at once. Any thread may call it. */
void out_of_memory(void) __attribute__((noreturn));

/* Makes it exit with another status than 1, or first call `tidy_up`, which must not allocate. */
void out_of_memory_prepare(int status, void (*tidy_up)(void *context), void *context);
