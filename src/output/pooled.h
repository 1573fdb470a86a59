/*
 * When a memory profile's lines may mislead. Small objects share their pages, so a leak fills those
 * that temporaries have touched and freed, and the temporaries are then blamed for new ones.
 */
#pragma once

#include "profile/profile.h"

/* New text that says so, if most growth is pooled; or NULL. For Python it gives `brood heap`. */
char *pooled_advice(const struct profile *profile);
