#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "base/text.h"
#include "output/annotation.h"
#include "output/display.h"
#include "output/tables/tables.h"

#define HOTTEST 3
#define LONGEST_WHOLE 60 /* a longer file is shown only around the lines that have time */
#define CONTEXT 2	 /* lines, on each side */

struct layout {
	const struct profile *profile;
	const struct source *source;
	int width; /* of an amount */
	FILE *out;
	uint64_t last_line; /* that has been written */
};

static int compare_hotness(const void *left, const void *right)
{
	const struct line_time *a = left, *b = right;

	return COMPARE(b->innermost, a->innermost) ?: COMPARE(a->line, b->line);
}

/* By self time a costly library call would be missed, and by total time `main()` would lead. */
static void write_hottest(const struct profile *profile, const struct annotation *annotation,
			  FILE *out)
{
	size_t count = annotation->lines.count;
	autofree struct line_time *lines = xmemdup(annotation->lines.items, count * sizeof(*lines));

	qsort(lines, count, sizeof(*lines), compare_hotness);
	fputs("Hottest, with their calls into other files:", out);
	for (size_t i = 0; i < MIN(count, HOTTEST) && lines[i].innermost; i++)
		fprintf(out, "%s line %" PRIu32 " (%.1f%%)", i ? "," : "", lines[i].line,
			display_share(lines[i].innermost, profile_total_weight(profile)));
	fputs(".\n\n", out);
}

static void write_amount(const struct layout *layout, uint64_t weight)
{
	autofree char *text = display_weight(layout->profile, weight);

	if (weight)
		fprintf(layout->out, "%6.1f%% %*s  ",
			display_share(weight, profile_total_weight(layout->profile)), layout->width,
			text);
	else
		fprintf(layout->out, "%7s %*s  ", "", layout->width, "");
}

static void write_gap(const struct layout *layout)
{
	write_amount(layout, 0);
	write_amount(layout, 0);
	fprintf(layout->out, "%5s\n", "...");
}

static void write_line(struct layout *layout, struct line_time time)
{
	const struct source *source = layout->source;
	const char *text =
		time.line <= source->lines.count ? source->lines.items[time.line - 1] : "";

	if (source->path && time.line > layout->last_line + 1)
		write_gap(layout);
	layout->last_line = time.line;
	write_amount(layout, time.self);
	write_amount(layout, time.total);
	fprintf(layout->out, "%5" PRIu32 "%s%s\n", time.line, *text ? "  " : "", text);
}

/* A new array that says of each line of the source, from 1, whether it is shown. */
static bool *choose_lines(const struct annotation *annotation, const struct listing *listing,
			  uint64_t least)
{
	size_t count = annotation->source.lines.count;
	bool *is_shown = xcalloc(count + 1, sizeof(*is_shown));

	if (listing->has_least_share ? !least : count <= LONGEST_WHOLE)
		memset(is_shown, true, count + 1);
	array_each(time, &annotation->lines)
		for (size_t line = MAX(time->line, CONTEXT) - CONTEXT;
		     time->total >= least && line <= MIN((size_t)time->line + CONTEXT, count);
		     line++)
			is_shown[line] = true;
	return is_shown;
}

static void write_lines(struct layout *layout, const struct annotation *annotation,
			const struct listing *listing)
{
	uint64_t least = listing_least(profile_total_weight(layout->profile), listing->least_share);
	autofree bool *is_shown = choose_lines(annotation, listing, least);
	const struct line_time *next = annotation->lines.items;
	const struct line_time *end = next + annotation->lines.count;

	for (uint32_t line = 1; line <= annotation->source.lines.count; line++) {
		struct line_time time = {.line = line};

		if (next < end && next->line == line)
			time = *next++;
		if (is_shown[line])
			write_line(layout, time);
	}
	if (layout->last_line < annotation->source.lines.count && next == end)
		write_gap(layout);

	/* The file has become shorter, or could not be read. */
	for (; next < end; next++)
		if (next->total >= least)
			write_line(layout, *next);
}

void table_write_source(const struct profile *profile, const struct format_options *options,
			FILE *out)
{
	cleanup(annotation_clear) struct annotation annotation = {};
	autofree char *why = NULL, *widest = display_weight(profile, profile_total_weight(profile));
	autofree char *charge = display_charge(profile, options->listing.charge != CHARGE_LEAF);
	struct layout layout = {profile, &annotation.source, (int)strlen(widest), .out = out};
	const char *path;

	if (annotation_of(profile, options, &annotation, &why) < 0) {
		fputs("There is no such file to annotate.\n", out);
		return;
	}
	path = profile_string(profile, annotation.file);
	fprintf(out, "Lines of %s", path);
	if (annotation.source.path && strcmp(annotation.source.path, path) != 0) {
		autofree char *found =
			text_printable(annotation.source.path, strlen(annotation.source.path));

		fprintf(out, ", read from %s", found);
	}
	fputs(".\n", out);
	write_hottest(profile, &annotation, out);
	fprintf(out, "%7s %*s  %7s %*s  %5s  Source (%s)\n", "Self", layout.width, "", "Total",
		layout.width, "", "Line", charge);
	write_lines(&layout, &annotation, &options->listing);
}
