/* The reasons for which samples are lost, by name. */
#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "profile/profile.h"

static const struct {
	const char *name, *meaning;
} losses[LOSS_COUNT] = {
#define X(id, name, meaning) {name, meaning},
	LOSSES(X)
#undef X
};

const char *loss_name(enum loss loss)
{
	return losses[loss].name;
}

char *loss_describe(enum loss loss, uint64_t count)
{
	return text_counted(count, losses[loss].meaning);
}

uint64_t loss_at(const struct profile_info *info, size_t index, const char **name)
{
	*name = index < LOSS_COUNT ? losses[index].name
				   : info->other_losses[index - LOSS_COUNT].name;
	return index < LOSS_COUNT ? info->losses[index]
				  : info->other_losses[index - LOSS_COUNT].count;
}

char *loss_describe_all(const struct profile_info *info, const char *separator)
{
	char *text = xstrdup("");

	for (size_t i = 0; i < LOSS_SLOTS; i++) {
		const char *name;
		uint64_t count = loss_at(info, i, &name);
		autofree char *one = NULL;

		if (!count)
			continue;
		one = i < LOSS_COUNT
			      ? loss_describe(i, count)
			      : xasprintf("%" PRIu64 " for a reason that a later brood calls %s",
					  count, name);
		free(TAKE(text, xasprintf("%s%s%s", text, *text ? separator : "", one)));
	}
	return text;
}

void loss_add_named(struct profile_info *info, const char *name, uint64_t count)
{
	struct other_loss *other = info->other_losses, *last = other + OTHER_LOSS_COUNT - 1;
	char word[sizeof(other->name)];

	for (enum loss loss = 0; loss < LOSS_COUNT; loss++) {
		if (strcmp(name, losses[loss].name) == 0) {
			info->losses[loss] += count;
			return;
		}
	}

	/* The name comes from a file, and goes into every format as it is. */
	snprintf(word, sizeof(word), "%s", name);
	for (char *c = word; *c; c++)
		*c = isalnum((unsigned char)*c) ? *c : '_';

	while (other < last && other->count && strcmp(other->name, word) != 0)
		other++;
	snprintf(other->name, sizeof(other->name), "%s", other == last ? "other" : word);
	other->count += count;
}

void loss_add_all(struct profile_info *sum, const struct profile_info *info)
{
	for (enum loss loss = 0; loss < LOSS_COUNT; loss++)
		sum->losses[loss] += info->losses[loss];
	for (size_t i = 0; i < OTHER_LOSS_COUNT && info->other_losses[i].count; i++)
		loss_add_named(sum, info->other_losses[i].name, info->other_losses[i].count);
}
