/* The time of each sample, in a field that other readers pass over. For use in this folder. */
#pragma once

#include "output/formats/pprof/message.h"
#include "pprof.pb-c.h"

/* Calls `emit` with each packed Track message. The profile's samples keep their order. */
int pprof_times_write(const struct profile *profile,
		      void (*emit)(void *context, ProtobufCBinaryData track), void *context);

/*
 * Gives the profile its timeline, if the file has one. `indexes` has the profile's index of each of
 * the file's samples, or NO_SAMPLE. Fails as profile_parse() does.
 */
int pprof_times_read(const struct pprof_tables *tables, const uint32_t *indexes,
		     struct profile *profile, char **why);
