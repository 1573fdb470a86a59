/* Which of a process's anonymous memory is resident. */
#pragma once

#include <sys/types.h>

#include "base/addresses.h"

/* RssAnon. It never keeps the caller waiting. -ESRCH if the thread has no address space. */
int proc_resident_bytes(pid_t tid, uint64_t *bytes);

/* Adds to `absent` those of the pages that are not, in the same order. By way of a helper. */
int pagemap_find_absent(pid_t tid, const address_list *pages, address_list *absent);
