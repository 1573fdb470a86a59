/*
 * Memory and scope-bound clean-up.
 *
 * Every table in brood has a cap and every foreign length is bounded before it is allocated, so
 * running out of memory is not an error that callers could handle: these functions end the
 * process.
 */
#pragma once

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/shortage.h"

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))

/* Calls the function with the variable's address when the variable leaves its scope. */
#define cleanup(function) __attribute__((cleanup(function)))
#define autofree cleanup(freep)
#define autoclose cleanup(closep)

/* Defines `destructor##p`, for use with cleanup(). */
#define DEFINE_CLEANUP(type, destructor)                                       \
	__attribute__((unused)) static inline void destructor##p(type *object) \
	{                                                                      \
		if (*object)                                                   \
			destructor(*object);                                   \
	}                                                                      \
	struct swallow_semicolon

DEFINE_CLEANUP(FILE *, fclose);
DEFINE_CLEANUP(DIR *, closedir);

/* Moves a value out of a variable, which then owns nothing. */
#define TAKE(variable, nothing)                         \
	({                                              \
		__typeof__(variable) taken_ = variable; \
		(variable) = nothing;                   \
		taken_;                                 \
	})
#define TAKE_PTR(pointer) TAKE(pointer, NULL)
#define TAKE_FD(fd) TAKE(fd, -1)

/* One zeroed object. */
#define xnew(type) ((type *)xcalloc(1, sizeof(type)))

void *xmalloc(size_t size) __attribute__((malloc, returns_nonnull));
void *xcalloc(size_t count, size_t size) __attribute__((malloc, returns_nonnull));
void *xreallocarray(void *memory, size_t count, size_t size) __attribute__((returns_nonnull));
void *xmemdup(const void *memory, size_t size) __attribute__((returns_nonnull));
char *xstrdup(const char *text) __attribute__((returns_nonnull));
char *xstrndup(const char *text, size_t length) __attribute__((returns_nonnull));
char *xasprintf(const char *format, ...) __attribute__((format(printf, 1, 2), returns_nonnull));

/* Closes a descriptor unless it is negative, and leaves errno alone. */
void closep(const int *fd);

static inline void freep(void *pointer)
{
	free(*(void **)pointer);
}
