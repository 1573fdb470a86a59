/*
 * Greenlets take turns on their thread's C stack. Beyond the frame that started one lies whatever
 * another has left there: its parent's callers at first, and later anything.
 */
#pragma once

#include "runtime/placement.h"

/* Whether the frame is in the greenlet package's own library. */
bool c_frame_is_greenlets(const struct c_frame *frame);

/* Drops the native frames that are not surely the running greenlet's. Returns the placement then.
 */
enum placement greenlet_base_cut(const struct thread_stacks *stacks, slot_list *slots,
				 enum placement placement);
