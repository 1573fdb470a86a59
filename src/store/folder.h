/* The daemon's folder of profiles. */
#pragma once

#include "store/file.h"

struct folder;

/* Creates it if it is missing, and checks that it can be written. */
int folder_open(const char *path, struct folder **ret);
void folder_close(struct folder *folder);
DEFINE_CLEANUP(struct folder *, folder_close);

/* Stores a profile under the time of its start, never over another, and makes it the latest. */
int folder_add(struct folder *folder, const struct profile *profile);
