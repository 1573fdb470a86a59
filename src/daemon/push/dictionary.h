/* The tables that the profiles of one OTLP request share. Each thing is entered on first use. */
#pragma once

#include "daemon/push/pool.h"
#include "otlp.pb-c.h"
#include "profile/profile.h"

struct dictionary;

/* Borrows both. Its messages are the pool's. */
struct dictionary *dictionary_new(const struct profile *profile, struct pool *pool);
void dictionary_free(struct dictionary *dictionary);
DEFINE_CLEANUP(struct dictionary *, dictionary_free);

/* Each returns an index into its table. */
int32_t dictionary_string(struct dictionary *dictionary, const char *text);
int32_t dictionary_attribute(struct dictionary *dictionary, const char *key, const char *value);
int32_t dictionary_stack(struct dictionary *dictionary, stack_id id);

/* The IDs are in hexadecimal. Gives 0 unless both are well-formed. */
int32_t dictionary_link(struct dictionary *dictionary, const char *trace_id, const char *span_id);

/* Valid until something is entered, or the dictionary is freed. */
Otlp__Dictionary *dictionary_message(struct dictionary *dictionary);
