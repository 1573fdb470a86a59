/* A flame graph as a picture. It has no script, so it also works where pictures are embedded. */
#include <string.h>
#include <sys/param.h>

#include "base/text.h"
#include "output/colour.h"
#include "output/display.h"
#include "output/format.h"
#include "output/summary.h"
#include "output/tree.h"

/* In pixels. */
#define MARGIN 12
#define GRAPH_WIDTH 1176
#define GRAPH_TOP 40
#define ROW_HEIGHT 18
#define BASELINE 12.5
#define PADDING 4
#define COLUMN_WIDTH 6.65 /* of a monospaced font at 11 pixels */
#define LEGEND_WIDTH 104

#define BOXES_PER_PIXEL 2 /* thinner ones are left out */
#define FEWEST_COLUMNS 3
#define FOOTER_COLUMNS ((size_t)(GRAPH_WIDTH / COLUMN_WIDTH))

/* A comparison has two graphs to one scale, since what is gone has no width in the first. */
struct picture {
	const struct profile *profile;
	const struct tree *trees[2]; /* by side */
	uint64_t span, least;	     /* the weights of the whole width, and of the thinnest box */
};

static void write_escaped(const char *text, size_t size, FILE *out)
{
	for (size_t i = 0; i < size; i++) {
		if (strchr("<>&", text[i])) {
			fprintf(out, "&#%d;", text[i]);
		} else if (text_after(text + i, "\uFFFE") || text_after(text + i, "\uFFFF")) {
			/* Printable text may hold these two, and XML may not. */
			fputs("\uFFFD", out);
			i += strlen("\uFFFD") - 1;
		} else {
			fputc(text[i], out);
		}
	}
}

/* How many bytes fit. Characters of three bytes or more are taken to be wide, as most are. */
static size_t fitting_size(const char *text, size_t columns)
{
	size_t size = 0;

	for (; text[size]; size++) {
		unsigned char byte = text[size];
		size_t width = (byte & 0xc0) == 0x80 ? 0 : byte >= 0xe0 ? 2 : 1;

		if (width > columns)
			break;
		columns -= width;
	}
	return size;
}

static void write_label(double x, double y, const char *text, size_t columns, FILE *out)
{
	bool whole = !text[fitting_size(text, columns)];

	fprintf(out, "<text x=\"%.1f\" y=\"%.1f\">", x, y);
	write_escaped(text, fitting_size(text, whole ? columns : columns - 1), out);
	fprintf(out, "%s</text>", whole ? "" : "…");
}

static void write_rectangle(double x, double y, double width, double height, struct colour colour,
			    FILE *out)
{
	fprintf(out,
		"<rect x=\"%.1f\" y=\"%.0f\" width=\"%.1f\" height=\"%.0f\" rx=\"2\" fill=\"hsl(%d,%d%%,%d%%)\"/>",
		x, y, width, height, colour.hue, colour.saturation, colour.lightness);
}

static void write_box(const struct picture *picture, enum side side, size_t top,
		      const struct tree_node *node, FILE *out)
{
	const struct profile *profile = picture->profile;
	uint64_t before = side == SIDE_BASE ? node->weight : node->other;
	uint64_t now = side == SIDE_BASE ? node->other : node->weight;
	double x = MARGIN + display_share(node->offset, picture->span) * GRAPH_WIDTH / 100;
	double y = (double)(top + node->depth * ROW_HEIGHT);
	double width = display_share(node->weight, picture->span) * GRAPH_WIDTH / 100;
	double columns = (width - 2 * PADDING) / COLUMN_WIDTH;
	autofree char *amount = display_weight(profile, node->weight);
	autofree char *change = display_change(profile, before, now);

	fputs("<g><title>", out);
	write_escaped(node->name, strlen(node->name), out);
	fprintf(out, ": %.1f%%, %s",
		display_share(node->weight, picture->trees[side]->nodes.items[0].weight), amount);
	if (profile_is_diff(profile))
		fprintf(out, ", %s", change);
	fputs("</title>", out);
	write_rectangle(x, y, width > 2 ? width - 1 : width, ROW_HEIGHT - 1,
			profile_is_diff(profile) ? colour_of_change(before, now)
						 : colour_of_frame(node->kind, node->name),
			out);
	if (columns >= FEWEST_COLUMNS)
		write_label(x + PADDING, y + BASELINE, node->name, (size_t)columns, out);
	fputs("</g>\n", out);
}

static size_t graph_height(const struct picture *picture, enum side side)
{
	size_t heading = profile_is_diff(picture->profile);

	if (!picture->trees[side])
		return 0;
	return (picture->trees[side]->depth + 1 + heading) * ROW_HEIGHT + PADDING;
}

static void write_graph(const struct picture *picture, enum side side, size_t top, FILE *out)
{
	if (profile_is_diff(picture->profile)) {
		write_label(MARGIN, (double)top + BASELINE, side == SIDE_NOW ? "Now" : "Before",
			    SIZE_MAX, out);
		top += ROW_HEIGHT;
	}
	array_each(node, &picture->trees[side]->nodes)
		if (node->weight >= picture->least)
			write_box(picture, side, top, node, out);
}

static void write_key(double *x, struct colour colour, const char *title, FILE *out)
{
	*x -= LEGEND_WIDTH;
	write_rectangle(*x, 15, 10, 10, colour, out);
	write_label(*x + 10 + PADDING, 24, title, SIZE_MAX, out);
}

/* Returns how much of the width it has left for the title. */
static double write_legend(const struct picture *picture, FILE *out)
{
	bool present[KIND_GROUP + 1] = {};
	double x = MARGIN + GRAPH_WIDTH;

	if (profile_is_diff(picture->profile)) {
		write_key(&x, colour_of_change(1, 0), "Shrank", out);
		write_key(&x, colour_of_change(1, 1), "Same", out);
		write_key(&x, colour_of_change(0, 1), "Grew", out);
		return x - MARGIN;
	}
	array_each(node, &picture->trees[SIDE_NOW]->nodes)
		present[node->kind] = true;
	for (int kind = FRAME_KIND_COUNT - 1; kind >= 0; kind--)
		if (present[kind])
			write_key(&x, colour_of_frame(kind, ""), colour_title(kind), out);
	return x - MARGIN;
}

/* How much of a text goes on the footer's next line. */
static size_t line_size(const char *text)
{
	size_t size = fitting_size(text, FOOTER_COLUMNS);
	const char *space = text[size] ? memrchr(text, ' ', size) : NULL;

	return space ? (size_t)(space - text) + 1 : size;
}

static int svg_write(const struct profile *profile, const struct format_options *options, FILE *out)
{
	bool diff = profile_is_diff(profile);
	uint64_t span = MAX(profile_total_weight(profile), profile_total_base(profile));
	uint64_t least = span / GRAPH_WIDTH / BOXES_PER_PIXEL;
	cleanup(tree_clear) struct tree now = tree_of(profile, &options->groups, SIDE_NOW, least);
	cleanup(tree_clear) struct tree before =
		diff ? tree_of(profile, &options->groups, SIDE_BASE, least) : (struct tree){};
	struct picture picture = {
		profile, {&now, diff ? &before : NULL}, span, diff ? MAX(least, 1) : least};
	autofree char *title = display_title(profile), *coverage = summary_caption(profile, " ");
	autofree char *base = display_base(profile);
	autofree char *footer = diff ? xasprintf("%s %s", base, coverage) : xstrdup(coverage);
	size_t middle = GRAPH_TOP + graph_height(&picture, SIDE_NOW);
	size_t y = middle + graph_height(&picture, SIDE_BASE), height = y + MARGIN;

	for (const char *rest = footer; *rest; rest += line_size(rest))
		height += ROW_HEIGHT;

	fprintf(out,
		"<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%zu\" viewBox=\"0 0 %d %zu\"\n"
		"     font-family=\"ui-monospace, Menlo, Consolas, monospace\" font-size=\"11\" fill=\"#1f1d1a\">\n"
		"<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n",
		GRAPH_WIDTH + 2 * MARGIN, height, GRAPH_WIDTH + 2 * MARGIN, height);
	write_label(MARGIN, 24, title, (size_t)(write_legend(&picture, out) / COLUMN_WIDTH), out);
	fputc('\n', out);

	write_graph(&picture, SIDE_NOW, GRAPH_TOP, out);
	if (diff)
		write_graph(&picture, SIDE_BASE, middle, out);

	for (const char *rest = footer; *rest; rest += line_size(rest)) {
		y += ROW_HEIGHT;
		fprintf(out, "<text x=\"%d\" y=\"%zu\" fill=\"#69655e\">", MARGIN, y);
		write_escaped(rest, line_size(rest), out);
		fputs("</text>\n", out);
	}
	fputs("</svg>\n", out);
	return format_finish(out);
}

const struct format svg_format = {
	.name = "svg",
	.endings = ENDINGS(".svg"),
	.write = svg_write,
};
