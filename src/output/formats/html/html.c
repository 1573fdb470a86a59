/* The flame graph page: the files of page/, with the profile among them as JSON. */
#include <string.h>

#include "base/text.h"
#include "output/format.h"
#include "output/formats/html/data.h"

/* Defines a string that holds a file of page/. */
#define EMBED(name, file)                                                                       \
	__asm__(".pushsection .rodata\n" #name ": .incbin \"src/output/formats/html/page/" file \
		"\"\n"                                                                          \
		".byte 0\n.popsection");                                                        \
	extern const char name[] __attribute__((visibility("hidden")))

/* clang-format off */
#define MODULES(X) \
	X(dom) X(amounts) X(clock) X(profile) X(selection) X(shape) X(view) X(tree) X(zoom) \
	X(search) X(functions) X(labels) X(palette) X(columns) X(settings) X(rows) X(address) \
	X(layout) X(painter) X(tooltip) X(graph) X(table) X(details) X(toolbar) X(captions) \
	X(history) X(keys) X(main)
/* clang-format on */

EMBED(page_head, "head.html");
EMBED(page_style, "style.css");
EMBED(page_body, "body.html");
#define X(name) EMBED(page_##name##_js, #name ".js");
MODULES(X)
#undef X

/*
 * A page in one file can't import. So the modules are joined into one, each after those that it
 * uses, and their imports, which take a line each, are left out.
 */
static void write_module(const char *source, FILE *out)
{
	while (*source) {
		const char *end = strchrnul(source, '\n');

		if (!text_after(source, "import "))
			fprintf(out, "%.*s\n", (int)(end - source), source);
		source = *end ? end + 1 : end;
	}
}

static int html_write(const struct profile *profile, const struct format_options *options,
		      FILE *out)
{
	int r;

	fprintf(out, "%s<style>\n%s</style>\n%s", page_head, page_style, page_body);

	fputs("<script id=\"profile\" type=\"application/json\">", out);
	r = page_data_write(profile, options, out);
	if (r < 0)
		return r;
	fputs("</script>\n<script type=\"module\">\n", out);
#define X(name) write_module(page_##name##_js, out);
	MODULES(X)
#undef X
	fputs("</script>\n</html>\n", out);
	return format_finish(out);
}

const struct format html_format = {
	.name = "html",
	.endings = ENDINGS(".html"),
	.write = html_write,
};
