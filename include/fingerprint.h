/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * The kernel and the daemon recognise a loaded ELF image by its first bytes, which hold the
 * position and size of every segment and usually the build ID. Unlike an inode, they are the same
 * in every copy, container and overlay.
 */
#pragma once

#include <linux/types.h>

#define FINGERPRINT_WORDS 128

/* What is hashed: the start of an image, or of any other run of bytes. */
struct words {
	__u64 word[FINGERPRINT_WORDS];
};

static inline __u64 hash_mix(__u64 hash, __u64 word)
{
	hash = (hash ^ word) * 0x9e3779b97f4a7c15ULL;
	return hash ^ hash >> 29;
}

static inline __u64 hash_words(const struct words *words, __u64 count)
{
	__u64 hash = count + 1;

	for (__u64 i = 0; i < FINGERPRINT_WORDS && i < count; i++)
		hash = hash_mix(hash, words->word[i]);
	return hash;
}
