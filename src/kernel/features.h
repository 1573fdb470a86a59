/* What brood's BPF programs need of a kernel. Vendors backport it, so no release number tells. */
#pragma once

#include <stdbool.h>

/* What this kernel lacks for any mode, or else for wall mode alone; or NULL. The caller frees it.
 */
char *features_missing(bool for_wall_mode);
