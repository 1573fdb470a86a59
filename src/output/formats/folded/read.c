#include "output/formats/folded/read.h"

#include <ctype.h>
#include <string.h>
#include <sys/param.h>

#include "base/interner.h"
#include "base/text.h"

#define BLANKS " \t"

struct reader {
	struct profile *profile;
	struct interner texts;	/* of the frames seen so far */
	ARRAY(frame_id) frames; /* numbered like `texts` */
	ARRAY(frame_id) stack;
	ARRAY(char) line;
	bool has_one_count, has_two_counts; /* on any line */
};

static void reader_clear(struct reader *reader)
{
	interner_clear(&reader->texts);
	array_free(&reader->frames);
	array_free(&reader->stack);
	array_free(&reader->line);
}

static bool cut_suffix(char *text, const char *suffix)
{
	bool found = text_ends_with(text, suffix);

	if (found)
		text[strlen(text) - strlen(suffix)] = '\0';
	return found;
}

/* A script may have no ending at all, but then only its line tells it from a program. */
static bool is_python_file(const char *file, bool has_line)
{
	const char *ending = strrchr(path_basename(file), '.');

	if (*file == '<')
		return true;
	if (!ending)
		return has_line;
	return text_after(ending, ".py") || strcmp(ending, ".wsgi") == 0;
}

/* Takes `:LINE` off a file's name. 0 if it has none. */
static uint32_t cut_line(char *file)
{
	char *colon = strrchr(file, ':');
	uint64_t line;

	if (!colon || parse_number(colon + 1, 0, UINT32_MAX, &line) < 0)
		return 0;
	*colon = '\0';
	return line;
}

/* `name (file)` or `name (file:line)`, after which gProfiler may put ` [package==version]`. */
static bool parse_python(struct profile *profile, const char *text, bool certain,
			 struct frame *frame)
{
	autofree char *name = xstrdup(text);
	char *file = strstr(name, " ("), *package;
	uint32_t line;

	if (!file || file == name || !cut_suffix(file, ")"))
		return false;
	*file = '\0';
	file += strlen(" (");
	if (text_ends_with(file, "]") && (package = strstr(file, " [")))
		*package = '\0';
	line = cut_line(file);
	if (!certain && !is_python_file(file, line))
		return false;

	frame->name = profile_add_string(profile, name);
	frame->file = profile_add_string(profile, file);
	frame->line = line;
	return true;
}

/*
 * Takes ` (library)` off a name, or py-spy's ` (file:line)`. A whole path stays, since only its end
 * would be shown again.
 */
static const char *cut_library(char *text, uint32_t *line)
{
	char *open = strrchr(text, '(');

	if (!open || open < text + 2 || open[-1] != ' ' || open[1] == ')' || strchr(open, '/') ||
	    !cut_suffix(open, ")"))
		return "";
	open[-1] = '\0';
	*line = cut_line(open + 1);
	return open + 1;
}

static frame_id parse_frame(struct profile *profile, char *text)
{
	struct mapping mapping = {.kind = FRAME_NATIVE};
	struct frame frame = {};
	bool python = cut_suffix(text, "_[p]");

	if (cut_suffix(text, "_[k]"))
		mapping.kind = FRAME_KERNEL;
	else if (!cut_suffix(text, "_[pn]") &&
		 (parse_python(profile, text, python, &frame) || python))
		mapping.kind = FRAME_PYTHON;
	else if (*text == '[' && text_ends_with(text, "]"))
		mapping.kind = FRAME_MARKER;
	else
		mapping.path = profile_add_string(profile, cut_library(text, &frame.line));

	frame.name = frame.name ?: profile_add_string(profile, *text ? text : MARKER_UNKNOWN);
	frame.mapping = profile_add_mapping(profile, &mapping);
	return profile_add_frame(profile, &frame);
}

static int parse_stack(struct reader *reader, char *rest, char **why)
{
	reader->stack.count = 0;
	for (char *text; (text = strsep(&rest, ";"));) {
		size_t size = strlen(text);
		uint32_t id;

		/* gProfiler leaves the container's place empty for a process that has none. */
		if (!size)
			continue;
		if (size > READ_MAX_NAME)
			return refuse(why, "a name is longer than the limit of %zu bytes",
				      READ_MAX_NAME);
		if (reader->stack.count == READ_MAX_DEPTH)
			return refuse(why, "the stack is deeper than the limit of %d frames",
				      READ_MAX_DEPTH);
		id = interner_add(&reader->texts, text, size);
		if (id == reader->frames.count)
			array_push(&reader->frames, parse_frame(reader->profile, text));
		array_push(&reader->stack, reader->frames.items[id]);
	}
	return 0;
}

static char *trim_end(const char *start, char *end)
{
	while (end > start && isblank((unsigned char)end[-1]))
		end--;
	*end = '\0';
	return end;
}

static bool ends_with_count(const char *stack)
{
	const char *blank = strrchr(stack, ' ');
	uint64_t count;

	return blank && parse_number(blank + 1, 0, UINT64_MAX, &count) == 0;
}

static int parse_line(struct reader *reader, char *line, char **why)
{
	struct profile *profile = reader->profile;
	struct sample sample = {};
	char *count, *stack;
	bool counted;

	/* Files that were joined with cat have a mark on later lines too. */
	line = (char *)text_after(line, BYTE_ORDER_MARK) ?: line;
	stack = line + strspn(line, BLANKS);
	for (count = trim_end(line, strchr(line, '\0'));
	     count > line && !isblank((unsigned char)count[-1]);)
		count--;
	counted = count > line && parse_number(count, 0, UINT64_MAX, &sample.count) == 0;

	/* The name of a process may start with # too. */
	if (!*line ||
	    (*stack == '#' && !(counted && isalnum((unsigned char)stack[1]) && strchr(stack, ';'))))
		return 0;
	if (!counted)
		return refuse(
			why,
			"'%.40s' is no count of samples. A folded line is 'root;...;leaf COUNT'",
			count);

	*count = '\0';
	trim_end(stack, count);
	if (ends_with_count(stack))
		reader->has_two_counts = true;
	else
		reader->has_one_count = true;
	if (parse_stack(reader, stack, why) < 0)
		return -EBADMSG;
	if (!sample.count)
		return 0;
	if (__builtin_mul_overflow(sample.count, profile_info(profile)->period, &sample.weight))
		sample.weight = UINT64_MAX;
	sample.labels = profile_add_labels(profile, &(struct labels){});
	sample.stack = profile_add_stack(profile,
					 (struct stack){reader->stack.items, reader->stack.count});
	return read_add_sample(profile, &sample, why);
}

/* A line ends in LF, CRLF or CR, or with the file. */
static char *take_line(struct reader *reader, struct cursor *text)
{
	size_t size = 0;

	while (size < text->left && text->next[size] != '\n' && text->next[size] != '\r')
		size++;
	array_reserve(&reader->line, size + 1);
	cursor_read(text, reader->line.items, size);
	reader->line.items[size] = '\0';
	cursor_take(text, text->left >= 2 && memcmp(text->next, "\r\n", 2) == 0 ? 2 : 1);
	return reader->line.items;
}

static int read_lines(struct cursor text, struct profile *profile, char **why)
{
	cleanup(reader_clear) struct reader reader = {.profile = profile};

	for (size_t number = 1; text.left; number++) {
		autofree char *fault = NULL;

		if (parse_line(&reader, take_line(&reader, &text), &fault) < 0)
			return refuse(why, "line %zu: %s", number, fault);
	}
	if (reader.has_two_counts && !reader.has_one_count)
		return refuse(why,
			      "each line ends in two counts, so it is a comparison, not a profile");
	return 0;
}

#define SNIFFED 16

enum encoding {
	ENCODING_BINARY,
	ENCODING_UTF8,
	ENCODING_UTF16_LE,
	ENCODING_UTF16_BE
};

/* pprof is no text, as it has a NUL for its empty string, and field tags from 0x08. */
static enum encoding encoding_of(struct cursor bytes)
{
	uint8_t start[SNIFFED];

	memset(start, ' ', sizeof(start));
	memcpy(start, bytes.next, MIN(bytes.left, sizeof(start)));
	if (memcmp(start, "\xff\xfe", 2) == 0 || (start[0] && !start[1] && start[2] && !start[3]))
		return ENCODING_UTF16_LE;
	if (memcmp(start, "\xfe\xff", 2) == 0 || (!start[0] && start[1] && !start[2] && start[3]))
		return ENCODING_UTF16_BE;
	for (size_t i = 0; i < sizeof(start); i++)
		if (start[i] < '\t' || (start[i] > '\r' && start[i] < '\032'))
			return ENCODING_BINARY;
	return memchr(bytes.next, 0, bytes.left) ? ENCODING_BINARY : ENCODING_UTF8;
}

static int read_utf16(struct cursor bytes, enum encoding encoding, struct profile *profile,
		      char **why)
{
	autofree char *text = NULL;
	size_t size;
	ssize_t r = text_from_utf16(bytes.next, bytes.left, encoding == ENCODING_UTF16_BE, &text,
				    &size);

	if (r < 0)
		return refuse(why, "%s",
			      r == -EILSEQ ? "it is cut short, in the middle of a character"
					   : strerror((int)-r));
	if (strlen(text) != size)
		return refuse(why, "it is neither pprof nor folded stacks");
	return read_lines(cursor_of(text, size), profile, why);
}

bool folded_recognises(struct cursor bytes)
{
	return encoding_of(bytes) != ENCODING_BINARY;
}

int folded_read(struct cursor bytes, const struct read_options *options, struct profile *profile,
		char **why)
{
	const struct profile_info *like = options->folded_like;
	uint64_t frequency = options->folded_frequency ?: READ_FOLDED_FREQUENCY;
	struct profile_info *info = profile_edit_info(profile);
	enum encoding encoding = encoding_of(bytes);

	info->measure = like ? like->measure : measure_of("cpu", UNIT_NANOSECONDS);
	info->period = like && !options->folded_frequency ? like->period
							  : (NS_PER_S + frequency / 2) / frequency;
	return encoding == ENCODING_UTF8 ? read_lines(bytes, profile, why)
					 : read_utf16(bytes, encoding, profile, why);
}
