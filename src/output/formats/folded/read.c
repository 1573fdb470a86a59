#include "output/formats/folded/read.h"

#include <ctype.h>
#include <string.h>
#include <sys/param.h>

#include "base/interner.h"
#include "base/text.h"
#include "base/text_file.h"
#include "output/formats/folded/austin.h"
#include "output/formats/folded/frame.h"
#include "output/formats/folded/root.h"

#define PYTHONS_FREQUENCY 1000

struct reader {
	struct profile *profile;
	const struct read_options *options;
	struct interner texts;	/* of the frames seen so far */
	ARRAY(frame_id) frames; /* numbered like `texts` */
	ARRAY(frame_id) stack;
	ARRAY(char) line;
	bool has_one_count, has_two_counts; /* on any line */

	/* The first stack tells who wrote them all. */
	bool has_begun;
	enum folded_writer first_root, writer;
	struct austin austin;
};

static void reader_clear(struct reader *reader)
{
	interner_clear(&reader->texts);
	array_free(&reader->frames);
	array_free(&reader->stack);
	array_free(&reader->line);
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
			array_push(&reader->frames,
				   folded_add_frame(reader->profile, text,
						    reader->writer != WRITER_UNKNOWN));
		array_push(&reader->stack, reader->frames.items[id]);
	}
	return 0;
}

/* Where the last word starts, or NULL if no blank comes before it. */
static char *last_word(char *text)
{
	for (char *c = strchr(text, '\0'); c > text; c--)
		if (isblank((unsigned char)c[-1]))
			return c;
	return NULL;
}

static bool ends_with_count(char *text)
{
	return parse_number(last_word(text) ?: "", 0, UINT64_MAX, &(uint64_t){0}) == 0;
}

static int cut_count(struct reader *reader, char *line, struct sample *sample, char **why)
{
	const struct profile_info *info = profile_info(reader->profile);
	char *count = last_word(line);

	if (!count || parse_number(count, 0, UINT64_MAX, &sample->count) < 0)
		return refuse(
			why,
			"'%.40s' is no count of samples. A folded line is 'root;...;leaf COUNT'",
			count ?: line);
	*count = '\0';
	if (ends_with_count(text_file_trim(line)))
		reader->has_two_counts = true;
	else
		reader->has_one_count = true;
	if (measure_is_level(&info->measure))
		sample->weight = TAKE(sample->count, howmany(sample->count, info->period));
	else if (__builtin_mul_overflow(sample->count, info->period, &sample->weight))
		sample->weight = UINT64_MAX;
	return 0;
}

/* A file of counts says neither what a sample is worth, nor of what. */
static void begin(struct reader *reader, enum folded_writer root)
{
	const struct read_options *options = reader->options;
	const struct profile_info *like = options->folded_like;
	struct profile_info *info = profile_edit_info(reader->profile);
	const char *usual_mode = root == WRITER_PYTHON ? "wall" : "cpu";
	uint64_t usual_rate = root == WRITER_PYTHON ? PYTHONS_FREQUENCY : READ_FOLDED_FREQUENCY;
	uint64_t rate = options->folded_frequency ?: usual_rate;

	reader->has_begun = true;
	reader->first_root = root;
	reader->writer = reader->austin.has_header ? WRITER_AUSTIN : root;
	info->measure = like && !options->folded_mode
				? like->measure
				: measure_of_mode(options->folded_mode ?: usual_mode);
	info->period =
		like && !options->folded_frequency ? like->period : (NS_PER_S + rate / 2) / rate;
	if (measure_is_level(&info->measure)) {
		info->period = MEMORY_PERIOD;
		reader->austin.mode = reader->austin.mode ?: AUSTIN_MEMORY;
	}
}

static labels_id add_labels(struct profile *profile, struct folded_root root, const char *state)
{
	struct label_pair pairs[3];
	size_t count = 0;

	if (root.pid)
		pairs[count++] = NUMBER_LABEL(LABEL_PID, root.pid);
	if (root.tid)
		pairs[count++] = NUMBER_LABEL(LABEL_TID, root.tid);
	if (state)
		pairs[count++] = TEXT_LABEL(LABEL_STATE, profile_add_string(profile, state));
	return profile_add_labels(profile, &(struct labels){pairs, count});
}

/* Then the numbers are samples, whoever seems to have written them. */
static bool has_given_rate(const struct reader *reader)
{
	return reader->options->folded_frequency && !reader->austin.has_header;
}

static int parse_sample(struct reader *reader, struct folded_root root, char *line, char **why)
{
	struct profile *profile = reader->profile;
	struct austin_metrics metrics = {};
	struct sample sample = {};
	int r;

	if (!reader->has_begun)
		begin(reader, root.writer);
	if (root.writer != reader->first_root && !has_given_rate(reader))
		return refuse(
			why,
			"it doesn't start as the first stack does, so its count may mean something else. Give each profiler's stacks a file of their own");
	if (reader->writer == WRITER_AUSTIN && !has_given_rate(reader)) {
		r = austin_cut_metrics(&reader->austin, line, &metrics, why);
		sample.weight = metrics.weight;
	} else {
		r = cut_count(reader, line, &sample, why);
	}
	r = r ?: parse_stack(reader, text_file_trim(line), why);
	if (r < 0 || !sample.weight)
		return r;

	sample.labels = add_labels(profile, root, metrics.state);
	sample.stack = profile_add_stack(profile,
					 (struct stack){reader->stack.items, reader->stack.count});
	return read_add_sample(profile, &sample, why);
}

static int parse_line(struct reader *reader, char *line, char **why)
{
	char *text = text_file_trim(line);
	struct folded_root root;

	if (!*text)
		return 0;
	/* The name of a process may start with # too. */
	if (*text == '#' &&
	    !(isalnum((unsigned char)text[1]) && strchr(text, ';') && ends_with_count(text)))
		return austin_read_comment(&reader->austin, text, why);

	/* A stack of no frames leaves only the blank before its count. */
	if (text > line && isblank((unsigned char)text[-1]) && !text[strspn(text, DIGITS)])
		text--;
	root = folded_take_root(&text);
	return parse_sample(reader, root, text, why);
}

/* Returns a caveat as new text, or NULL. */
static char *finish(struct reader *reader)
{
	const struct read_options *options = reader->options;
	const struct profile_info *info = profile_info(reader->profile);
	autofree char *measure = NULL;

	if (!reader->has_begun)
		begin(reader, WRITER_UNKNOWN);
	if (reader->writer == WRITER_AUSTIN && !has_given_rate(reader))
		return austin_finish(&reader->austin, options, reader->profile);
	if (reader->writer != WRITER_PYTHON || measure_is_level(&info->measure) ||
	    (options->folded_mode && options->folded_frequency))
		return NULL;
	measure = measure_title(&info->measure);
	return xasprintf(
		"Python's profiler stores neither its mode nor its rate, so it is read as %s at %.0f Hz. --folded-mode and -F set them",
		measure, 1 / ns_to_seconds(info->period));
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

static int read_lines(struct reader *reader, struct cursor text, char **why)
{
	for (size_t number = 1; text.left; number++) {
		autofree char *fault = NULL;

		if (parse_line(reader, take_line(reader, &text), &fault) < 0)
			return refuse(why, "line %zu: %s", number, fault);
	}
	if (reader->has_two_counts && !reader->has_one_count)
		return refuse(why,
			      "each line ends in two counts, so it is a comparison, not a profile");
	*why = finish(reader);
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

static int read_utf16(struct reader *reader, struct cursor bytes, enum encoding encoding,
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
	return read_lines(reader, cursor_of(text, size), why);
}

bool folded_recognises(struct cursor bytes)
{
	return encoding_of(bytes) != ENCODING_BINARY;
}

int folded_read(struct cursor bytes, const struct read_options *options, struct profile *profile,
		char **why)
{
	cleanup(reader_clear) struct reader reader = {.profile = profile, .options = options};
	enum encoding encoding = encoding_of(bytes);

	return encoding == ENCODING_UTF8 ? read_lines(&reader, bytes, why)
					 : read_utf16(&reader, bytes, encoding, why);
}
