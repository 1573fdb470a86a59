#include "output/group_table.h"

#include <ctype.h>
#include <string.h>

#include "output/noise.h"

static uint32_t add_row(struct group_table *table, const struct profile *profile,
			const struct grouping *groups, labels_id labels)
{
	autofree char *text = xstrdup("");
	uint32_t id;

	for (size_t i = 0; i < groups->count; i++) {
		autofree char *cell = group_cell(profile, labels, groups->keys[i]);

		free(TAKE(text, xasprintf("%s%s" COLUMN_SEPARATOR, text, cell)));
	}
	id = interner_add(&table->texts, text, strlen(text));
	if (id == table->rows.count)
		array_push(
			&table->rows,
			(struct group_row){labels, .text = interner_get(&table->texts, id, NULL)});
	return id;
}

static int compare_rows(const void *left, const void *right)
{
	const struct group_row *a = left, *b = right;

	return COMPARE((int64_t)(b->total - b->base), (int64_t)(a->total - a->base))
		       ?: strcmp(a->text, b->text);
}

/* `rows` has the row of each set of labels, from 1. */
static void add_variances(struct group_table *table, const struct profile *profile,
			  const uint32_t *rows)
{
	autoarray succession_list successions = successions_of(profile);

	array_each(succession, &successions) {
		uint32_t row = rows[profile_sample(profile, succession->sample)->labels];

		if (succession->before == NO_SAMPLE ||
		    rows[profile_sample(profile, succession->before)->labels] != row)
			table->rows.items[row - 1].variance += succession->variance;
	}
}

struct group_table group_table_of(const struct profile *profile, const struct grouping *groups)
{
	autofree uint32_t *rows =
		xcalloc(profile_labels_count(profile), sizeof(*rows)); /* from 1 */
	struct group_table table = {};

	for (uint32_t i = 0; i < profile_sample_count(profile); i++) {
		const struct sample *sample = profile_sample(profile, i);
		uint32_t *row = &rows[sample->labels];

		*row = *row ?: 1 + add_row(&table, profile, groups, sample->labels);
		table.rows.items[*row - 1].total += sample->weight;
		table.rows.items[*row - 1].base += sample->base;
	}
	if (profile_is_diff(profile))
		add_variances(&table, profile, rows);
	array_sort(&table.rows, compare_rows);
	return table;
}

void group_table_clear(struct group_table *table)
{
	array_free(&table->rows);
	interner_clear(&table->texts);
}

char *group_table_heading(const struct grouping *groups)
{
	char *text = xstrdup("");

	for (size_t i = 0; i < groups->count; i++) {
		const char *key = groups->keys[i];

		free(TAKE(text, xasprintf("%s%c%s" COLUMN_SEPARATOR, text,
					  toupper((unsigned char)*key), key + 1)));
	}
	return text;
}
