/* What brood's BPF programs need of a kernel. Vendors backport it, so no release number tells. */
#pragma once

#include <stdbool.h>

/* Names what every mode needs and this kernel lacks, or returns NULL. The caller frees the text. */
char *features_missing(void);

/* Wall mode looks a thread's mappings up in one. */
bool features_lack_maple_trees(void);
