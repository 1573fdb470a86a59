#include "output/formats/folded/frame.h"

#include <ctype.h>
#include <string.h>

#include "base/text.h"
#include "base/text_file.h"
#include "base/units.h"

#define UNRESOLVED "native@" /* and an address, in place of the file in Austin's native frames */

struct parts {
	enum frame_kind kind;
	const char *name, *file; /* of a native frame, its library */
	uint32_t line;
};

static bool cut_suffix(char *text, const char *suffix)
{
	bool found = text_ends_with(text, suffix);

	if (found)
		text[strlen(text) - strlen(suffix)] = '\0';
	return found;
}

/* Takes `:LINE` off the end. A line that isn't known is written as 0 or -1. */
static bool cut_line(char *text, uint32_t *line)
{
	char *colon = strrchr(text, ':');
	uint64_t number = 0;

	if (!colon ||
	    (strcmp(colon, ":-1") != 0 && parse_number(colon + 1, 0, UINT32_MAX, &number) < 0))
		return false;
	*colon = '\0';
	*line = number;
	return true;
}

static bool has_ending(const char *file, const char *const *endings)
{
	while (*endings && !path_has_ending(file, *endings))
		endings++;
	return *endings;
}

static bool is_native(const char *file)
{
	static const char *const endings[] = {
		".so",	".dylib", ".dll", ".pyd", ".exe", ".c",	  ".cc",  ".cpp", ".cxx",
		".c++", ".h",	  ".hh",  ".hpp", ".hxx", ".inc", ".inl", ".ipp", ".tcc",
		".src", ".def",	  ".s",	  ".asm", ".f",	  ".f90", ".f95", ".cu",  ".cuh",
		".m",	".mm",	  ".y",	  ".l",	  ".rs",  ".go",  ".zig", NULL,
	};
	const char *version = strstr(path_basename(file), ".so.");

	return has_ending(file, endings) || text_after(file, UNRESOLVED) ||
	       (version && isdigit((unsigned char)version[strlen(".so.")]));
}

static bool is_python(const char *file)
{
	const char *ending = strrchr(path_basename(file), '.') ?: "";

	return *file == '<' || text_after(ending, ".py") || strcmp(ending, ".wsgi") == 0;
}

/* Scripts and templates have any name. But no program is shown with a line or a relative path. */
static bool is_script(const char *file, uint32_t line)
{
	static const char *const templates[] = {
		".html", ".htm", ".xml", ".txt", ".j2", ".jinja", ".jinja2", ".mako", NULL,
	};

	return line || (*file != '/' && strchr(file, '/')) || has_ending(file, templates);
}

/* Other profilers' words for brood's markers. */
static bool as_marker(char *text, bool for_python, struct parts *parts)
{
	static const struct {
		const char *word;
		struct parts parts;
	} markers[] = {
		{":GC:", {FRAME_PYTHON, .name = MARKER_GC}},
		{"<GC>", {FRAME_PYTHON, .name = MARKER_GC}},
		{":INVALID:", {FRAME_PYTHON, .name = MARKER_UNKNOWN}},
		{"Bad sample", {FRAME_PYTHON, .name = MARKER_UNKNOWN}},
		{"<native>", {FRAME_MARKER, .name = MARKER_NATIVE}},
	};

	for (size_t i = 0; for_python && i < ARRAY_SIZE(markers); i++) {
		if (strcmp(text, markers[i].word) == 0) {
			*parts = markers[i].parts;
			return true;
		}
	}
	*parts = (struct parts){FRAME_MARKER, .name = text};
	if (strcmp(text, MARKER_GC) == 0 || strcmp(text, MARKER_JIT) == 0)
		parts->kind = FRAME_PYTHON;
	return *text == '[' && text_ends_with(text, "]");
}

/* `name (file)` or `name (file:line)`, after which gProfiler may put ` [package==version]`. */
static bool as_name_then_file(char *text, bool for_python, struct parts *parts)
{
	char *file = strstr(text, " ("), *package;

	if (!file || file == text || !cut_suffix(file, ")"))
		return false;
	*file = '\0';
	file += strlen(" (");
	if (text_ends_with(file, "]") && (package = strstr(file, " [")))
		*package = '\0';
	*parts = (struct parts){FRAME_PYTHON, text, .file = file};
	cut_line(file, &parts->line);
	return !is_native(file) && (for_python || is_python(file) || is_script(file, parts->line));
}

/* The last one that is no half of C++'s `::`. A file on Windows has one of its own. */
static char *find_colon(char *text)
{
	if (text_after(text, "<task>:")) /* whose name may be any text */
		return strchr(text, ':');
	for (char *c = strchr(text, '\0'); c-- > text + 1;)
		if (c[0] == ':' && c[-1] != ':' && c[1] != ':')
			return c;
	return NULL;
}

/* `file:name:line`, from Austin and Python's own profiler. */
static bool as_file_then_name(char *text, bool for_python, struct parts *parts)
{
	uint32_t line;
	char *colon = cut_line(text, &line) ? find_colon(text) : NULL;

	if (!colon || !colon[1] || (!for_python && strstr(text, "::")))
		return false;
	*colon = '\0';
	if (strcmp(text, "kernel") == 0 && !line)
		*parts = (struct parts){FRAME_KERNEL, .name = colon + 1};
	else if (is_native(text)) /* whose line may be an offset */
		*parts = (struct parts){FRAME_NATIVE, colon + 1,
					.file = text_after(text, UNRESOLVED) ? NULL : text};
	else
		*parts = (struct parts){FRAME_PYTHON, colon + 1, text, line};
	return for_python || is_python(text);
}

/* `py::name:file`, as `python -X perf` tells perf. */
static bool as_trampoline(char *text, bool for_python __attribute__((unused)), struct parts *parts)
{
	char *file = (char *)text_after(text, "py::"), *name = strsep(&file, ":");

	*parts = (struct parts){FRAME_PYTHON, name, .file = file};
	return file && *name && *file != ':';
}

/*
 * `name`, `name (library)`, or py-spy's `name (file:line)`. A whole path stays in the name, since
 * only its end would be shown again.
 */
static struct parts as_native(char *text)
{
	struct parts parts = {FRAME_NATIVE, .name = text};
	char *open = strrchr(text, '(');

	if (open && open >= text + 2 && open[-1] == ' ' && open[1] != ')' && !strchr(open, '/') &&
	    cut_suffix(open, ")")) {
		open[-1] = '\0';
		cut_line(open + 1, &parts.line);
		parts.file = open + 1;
	}
	return parts;
}

/* The parts point into `text`, or into `scratch`, which is as long. */
static struct parts split(char *text, char *scratch, bool for_python)
{
	static bool (*const spellings[])(char *, bool, struct parts *) = {
		as_marker, as_trampoline, as_name_then_file, as_file_then_name};
	bool says_python = cut_suffix(text, "_[p]");
	struct parts parts;

	if (cut_suffix(text, "_[k]"))
		return (struct parts){FRAME_KERNEL, .name = text};
	if (cut_suffix(text, "_[pn]"))
		return as_native(text);
	for (size_t i = 0; i < ARRAY_SIZE(spellings); i++)
		if (spellings[i](memcpy(scratch, text, strlen(text) + 1), for_python || says_python,
				 &parts))
			return parts;
	return says_python ? (struct parts){FRAME_PYTHON, .name = text} : as_native(text);
}

frame_id folded_add_frame(struct profile *profile, const char *text, bool for_python)
{
	autofree char *copy = xstrdup(text), *scratch = xstrdup(text);
	struct parts parts = split(text_file_trim(copy), scratch, for_python);
	string_id file = profile_add_string(profile, parts.file ?: "");
	struct mapping mapping = {parts.kind, .path = parts.kind == FRAME_NATIVE ? file : 0};
	struct frame frame = {.file = parts.kind == FRAME_PYTHON ? file : 0, .line = parts.line};

	frame.name = profile_add_string(profile, *parts.name ? parts.name : MARKER_UNKNOWN);
	frame.mapping = profile_add_mapping(profile, &mapping);
	return profile_add_frame(profile, &frame);
}
