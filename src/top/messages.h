/* Holding back what is logged while the screen is up, since it would tear the screen apart. */
#pragma once

#include "base/alloc.h"

struct messages;

/* Diverts standard error. If that is no terminal, messages also reach it as they come. */
int messages_divert(struct messages **ret);

/* Puts standard error back. */
void messages_undivert(const struct messages *messages);

/* Does that, and writes the last messages that were held. */
void messages_release(struct messages *messages);
DEFINE_CLEANUP(struct messages *, messages_release);

/* Readable when something has been logged. */
int messages_fd(const struct messages *messages);

/* The newest line that was logged since the last call, as a new string; or NULL. */
char *messages_read(struct messages *messages);
