#include "output/ranking.h"

#include <string.h>
#include <sys/param.h>

#include "base/interner.h"
#include "output/display.h"

/* A function, which is all the frames that read the same without their line. */
struct row {
	const char *name;
	uint64_t self, total;
	uint64_t base_self, base_total;
	uint64_t foreign; /* the part of `self` spent in native and kernel code that it called */
	uint32_t last_sample; /* counted from 1, so that recursion adds to `total` only once */
};

struct ranking {
	const struct profile *profile;
	struct interner names;
	ARRAY(struct row) rows; /* numbered like `names` until they are sorted */
	uint32_t *row_of_frame;
	bool any_foreign;
};

static void ranking_clear(struct ranking *ranking)
{
	interner_clear(&ranking->names);
	array_free(&ranking->rows);
	free(ranking->row_of_frame);
}

static uint32_t add_row(struct ranking *ranking, const char *name)
{
	uint32_t id = interner_add(&ranking->names, name, strlen(name));

	if (id == ranking->rows.count)
		array_push(&ranking->rows,
			   (struct row){.name = interner_get(&ranking->names, id, NULL)});
	return id;
}

static bool has_kind(const struct profile *profile, struct stack stack, enum frame_kind kind)
{
	for (size_t i = 0; i < stack.depth; i++)
		if (profile_frame_kind(profile, stack.frames[i]) == kind)
			return true;
	return false;
}

static void add_sample(struct ranking *ranking, enum ranking_view view, uint32_t index)
{
	const struct profile *profile = ranking->profile;
	const struct sample *sample = profile_sample(profile, index);
	struct stack stack = profile_stack(profile, sample->stack);
	bool python_only = view == RANKING_PYTHON_FIRST && has_kind(profile, stack, FRAME_PYTHON);
	struct row *row = NULL;
	bool foreign = false;

	for (size_t i = 0; i < stack.depth; i++) {
		enum frame_kind kind = profile_frame_kind(profile, stack.frames[i]);

		if (python_only && kind != FRAME_PYTHON) {
			foreign |= kind == FRAME_NATIVE || kind == FRAME_KERNEL;
			continue;
		}
		foreign = false;
		row = &ranking->rows.items[ranking->row_of_frame[stack.frames[i]]];
		if (row->last_sample != index + 1) {
			row->total += sample->weight;
			row->base_total += sample->base;
		}
		row->last_sample = index + 1;
	}
	if (!row) {
		uint32_t unknown = add_row(ranking, MARKER_UNKNOWN);

		row = &ranking->rows.items[unknown];
		row->total += sample->weight;
		row->base_total += sample->base;
	}
	row->self += sample->weight;
	row->base_self += sample->base;
	row->foreign += foreign ? sample->weight : 0;
	ranking->any_foreign |= foreign;
}

static int compare_rows(const void *left, const void *right)
{
	const struct row *a = left, *b = right;

	return COMPARE(b->self, a->self) ?: COMPARE(b->total, a->total) ?: strcmp(a->name, b->name);
}

static void write_amount(const struct profile *profile, uint64_t value, int width, FILE *out)
{
	autofree char *text = display_weight(profile, value);

	fprintf(out, "%6.1f%% %*s  ", display_share(value, profile_total_weight(profile)), width,
		text);
}

static void write_table(const struct ranking *ranking, size_t limit, FILE *out)
{
	const struct profile *profile = ranking->profile;
	autofree char *widest = display_weight(profile, profile_total_weight(profile));
	int width = (int)strlen(widest);

	fprintf(out, "%7s %*s  %7s %*s  %sFunction\n", "Self", width, "", "Total", width, "",
		ranking->any_foreign ? "Native  " : "");

	for (size_t i = 0; i < limit && i < ranking->rows.count; i++) {
		const struct row *row = &ranking->rows.items[i];

		if (!row->total)
			break;
		write_amount(profile, row->self, width, out);
		write_amount(profile, row->total, width, out);
		if (row->foreign)
			fprintf(out, "%5.0f%%  ", display_share(row->foreign, row->self));
		else if (ranking->any_foreign)
			fprintf(out, "%8s", "");
		fprintf(out, "%s\n", row->name);
	}
}

static struct ranking rank(const struct profile *profile, enum ranking_view view)
{
	struct ranking ranking = {
		.profile = profile,
		.row_of_frame = xcalloc(profile_frame_count(profile), sizeof(uint32_t)),
	};

	for (frame_id id = 0; id < profile_frame_count(profile); id++) {
		autofree char *name = display_frame(profile, id, false);

		ranking.row_of_frame[id] = add_row(&ranking, name);
	}
	for (uint32_t i = 0; i < profile_sample_count(profile); i++)
		add_sample(&ranking, view, i);
	return ranking;
}

void ranking_write(const struct profile *profile, enum ranking_view view, size_t limit, FILE *out)
{
	cleanup(ranking_clear) struct ranking ranking = rank(profile, view);

	array_sort(&ranking.rows, compare_rows);
	write_table(&ranking, limit, out);
}

static int64_t growth(const struct row *row)
{
	return (int64_t)(row->self - row->base_self);
}

static int compare_growth(const void *left, const void *right)
{
	const struct row *a = left, *b = right;

	return COMPARE(growth(b), growth(a)) ?: strcmp(a->name, b->name);
}

/* `sign` is 1 for those that grew, which are sorted first, and -1 for those that shrank. */
static void write_changes(const struct ranking *ranking, int sign, size_t limit, FILE *out)
{
	const struct profile *profile = ranking->profile;
	autofree char *widest = display_change(
		profile, 0, MAX(profile_total_weight(profile), profile_total_base(profile)));
	int width = (int)MAX(strlen(widest), strlen("Before"));
	size_t count = ranking->rows.count;

	/* What scaling leaves of no change, or what would be shown as none. */
	uint64_t negligible = MAX(profile_info(profile)->period,
				  measure_resolution(&profile_info(profile)->measure)) /
			      2;

	fprintf(out, "%*s  %*s  %*s  %*s  Functions that %s\n", width, "Self", width, "Before",
		width, "Now", width, "Total", sign > 0 ? "grew" : "shrank");
	for (size_t i = 0; i < MIN(limit, count); i++) {
		const struct row *row = &ranking->rows.items[sign > 0 ? i : count - 1 - i];
		autofree char *self = display_change(profile, row->base_self, row->self);
		autofree char *before = display_weight(profile, row->base_self);
		autofree char *now = display_weight(profile, row->self);
		autofree char *total = display_change(profile, row->base_total, row->total);

		if (growth(row) * sign <= (int64_t)negligible)
			break;
		fprintf(out, "%*s  %*s  %*s  %*s  %s\n", width, self, width, before, width, now,
			width, total, row->name);
	}
}

void ranking_write_changes(const struct profile *profile, size_t limit, FILE *out)
{
	cleanup(ranking_clear) struct ranking ranking = rank(profile, RANKING_ALL_FRAMES);

	array_sort(&ranking.rows, compare_growth);
	write_changes(&ranking, 1, limit, out);
	fputc('\n', out);
	write_changes(&ranking, -1, limit, out);
}
