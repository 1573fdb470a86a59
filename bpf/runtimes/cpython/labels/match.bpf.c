/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* What the reader of labels does without reading: see bpf/lib/bounded.h for why it is apart. */
#include "runtimes/cpython/labels/parts.h"

static __u32 character_at(const struct characters *text, __u64 index)
{
	__u64 offset = at_most(index * text->width, sizeof(text->word) - WORD_SIZE);

	return text->word[offset / 8] >> 8 * (offset % 8) & ((1ULL << 8 * (text->width & 7)) - 1);
}

/* Whether the name is all of the text, or all that follows one of its separators. */
int ends_with_name(const struct characters *text, const struct rule_name *name, __u64 separator);

__noinline int ends_with_name(const struct characters *text, const struct rule_name *name,
			      __u64 separator)
{
	__u64 start;

	if (!text || !name || text->count < name->length)
		return false;
	start = text->count - name->length;
	for (__u64 i = 0; i < MAX_RULE_NAME && i < name->length; i++)
		if (character_at(text, start + i) != (__u8)name->text[i])
			return false;
	return !start || character_at(text, start - 1) == separator;
}

__noinline int match_site(const struct label_rules *rules, const struct code_names *names)
{
	if (!rules || !names)
		return NO_SITE;
	for (__u32 i = NO_SITE + 1; i < MAX_RULE_SITES && i < rules->site_count; i++) {
		const struct rule_site *site = &rules->sites[i];

		if (ends_with_name(&names->function,
				   names->is_qualified ? &site->qualified : &site->function, '.') &&
		    ends_with_name(&names->file, &site->file, '/'))
			return (int)i;
	}
	return NO_SITE;
}

__noinline int starts_with_name(const struct object *copy, const struct rule_name *name)
{
	const char *text = (const char *)copy;

	if (!copy || !name)
		return false;
	for (__u64 i = 0; i < MAX_RULE_NAME && i < name->length; i++)
		if (text[i] != name->text[i])
			return false;
	return true;
}

__noinline int count_until(const struct characters *text, __u64 start, __u64 character)
{
	__u64 count = 0;

	while (text && count <= MAX_LABEL_BYTES && start + count < text->count &&
	       character_at(text, start + count) != character)
		count++;
	return (int)(start + count);
}

__noinline __u64 word_after(const struct object *object, __u64 count, __u64 word)
{
	for (__u64 i = 1; object && i < CPYTHON_OBJECT_MAX / WORD_SIZE && i < count; i++)
		if (object->word[i - 1] == word)
			return object->word[i];
	return 0;
}

__noinline int note_frame(struct noted_frames *noted, const struct label_rules *rules,
			  __u64 address, __u64 site)
{
	if (!noted || !rules || site == NO_SITE ||
	    (noted->count && stands_for(rules, noted_at(noted, noted->count - 1)->site, site)))
		return 0;
	if (noted->count < MAX_NOTED_FRAMES)
		*noted_at(noted, noted->count++) = (struct noted_frame){address, site};
	else
		noted->has_gap = true;
	return 0;
}
