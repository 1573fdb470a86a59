/* A flame graph as a picture. It has no script, so it also works where pictures are embedded. */
#include <string.h>

#include "base/hash.h"
#include "base/text.h"
#include "format/display.h"
#include "format/summary.h"
#include "format/tree.h"
#include "format/writers.h"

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

/* page/palette.js has the same colours. */
static const struct {
	const char *title;
	int hue, saturation, lightness;
} kinds[] = {
	[FRAME_PYTHON] = {"Python", 36, 92, 74},
	[FRAME_NATIVE] = {"Native", 208, 76, 76},
	[FRAME_INTERPRETER] = {"Interpreter", 256, 56, 79},
	[FRAME_KERNEL] = {"Kernel", 152, 48, 72},
	[FRAME_MARKER] = {"Marker", 10, 14, 85},
	[KIND_GROUP] = {"Group", 220, 8, 87},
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

static void write_rectangle(double x, double y, double width, double height, enum frame_kind kind,
			    int shade, FILE *out)
{
	fprintf(out,
		"<rect x=\"%.1f\" y=\"%.0f\" width=\"%.1f\" height=\"%.0f\" rx=\"2\" fill=\"hsl(%d,%d%%,%d%%)\"/>",
		x, y, width, height, kinds[kind].hue + 2 * shade, kinds[kind].saturation,
		kinds[kind].lightness + shade);
}

/* From -3 to 3, and the same for all frames of a file or library. */
static int shade_of(const char *name)
{
	const char *place = strrchr(name, '(');

	return place ? (int)(XXH3_64bits(place, strcspn(place, ":)")) % 7) - 3 : 0;
}

static void write_box(const struct profile *profile, const struct tree_node *node, FILE *out)
{
	uint64_t total = profile_total_value(profile);
	double share = display_share(node->value, total);
	double x = MARGIN + display_share(node->offset, total) * GRAPH_WIDTH / 100;
	double y = GRAPH_TOP + (double)node->depth * ROW_HEIGHT;
	double width = share * GRAPH_WIDTH / 100;
	double columns = (width - 2 * PADDING) / COLUMN_WIDTH;
	autofree char *value = display_value(profile, node->value);

	fputs("<g><title>", out);
	write_escaped(node->name, strlen(node->name), out);
	fprintf(out, ": %.1f%%, %s</title>", share, value);
	write_rectangle(x, y, width > 2 ? width - 1 : width, ROW_HEIGHT - 1, node->kind,
			shade_of(node->name), out);
	if (columns >= FEWEST_COLUMNS)
		write_label(x + PADDING, y + BASELINE, node->name, (size_t)columns, out);
	fputs("</g>\n", out);
}

/* Returns how much of the width it has left for the title. */
static double write_legend(const struct tree *tree, FILE *out)
{
	bool present[ARRAY_SIZE(kinds)] = {};
	double x = MARGIN + GRAPH_WIDTH;

	array_each(node, &tree->nodes)
		present[node->kind] = true;
	for (int kind = FRAME_KIND_COUNT - 1; kind >= 0; kind--) {
		if (!present[kind])
			continue;
		x -= LEGEND_WIDTH;
		write_rectangle(x, 15, 10, 10, kind, 0, out);
		write_label(x + 10 + PADDING, 24, kinds[kind].title, SIZE_MAX, out);
	}
	return x - MARGIN;
}

/* How much of a text goes on the footer's next line. */
static size_t line_size(const char *text)
{
	size_t size = fitting_size(text, FOOTER_COLUMNS);
	const char *space = text[size] ? memrchr(text, ' ', size) : NULL;

	return space ? (size_t)(space - text) + 1 : size;
}

int svg_write(const struct profile *profile, const struct format_options *options, FILE *out)
{
	uint64_t least = profile_total_value(profile) / GRAPH_WIDTH / BOXES_PER_PIXEL;
	cleanup(tree_freep) struct tree *tree = tree_new(profile, options, least);
	autofree char *title = display_title(profile), *coverage = summary_coverage(profile);
	size_t y = GRAPH_TOP + (tree->depth + 1) * ROW_HEIGHT + PADDING, height = y + MARGIN;

	for (const char *rest = coverage; *rest; rest += line_size(rest))
		height += ROW_HEIGHT;

	fprintf(out,
		"<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%zu\" viewBox=\"0 0 %d %zu\"\n"
		"     font-family=\"ui-monospace, Menlo, Consolas, monospace\" font-size=\"11\" fill=\"#1f1d1a\">\n"
		"<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n",
		GRAPH_WIDTH + 2 * MARGIN, height, GRAPH_WIDTH + 2 * MARGIN, height);
	write_label(MARGIN, 24, title, (size_t)(write_legend(tree, out) / COLUMN_WIDTH), out);
	fputc('\n', out);

	array_each(node, &tree->nodes)
		write_box(profile, node, out);

	for (const char *rest = coverage; *rest; rest += line_size(rest)) {
		y += ROW_HEIGHT;
		fprintf(out, "<text x=\"%d\" y=\"%zu\" fill=\"#69655e\">", MARGIN, y);
		write_escaped(rest, line_size(rest), out);
		fputs("</text>\n", out);
	}
	fputs("</svg>\n", out);
	return format_finish(out);
}
