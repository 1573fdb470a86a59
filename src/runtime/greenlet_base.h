/*
 * Greenlets take turns on their thread's C stack. Beyond the frame that started one lies whatever
 * another has left there: its parent's callers at first, and later anything.
 */
#pragma once

#include "runtime/placement.h"

/* Whether this is the greenlet package's own library. */
bool is_greenlet_library(const char *path);

bool has_greenlet_frame(const struct thread_stacks *stacks);

/* Drops the native frames that are not surely the running greenlet's. Returns the placement then.
 */
enum placement greenlet_base_cut(const struct thread_stacks *stacks, slot_list *slots,
				 enum placement placement);
