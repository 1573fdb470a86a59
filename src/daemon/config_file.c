/* inih isn't used: as usually built it cuts lines at 200 bytes, and sees comments inside quotes. */
#include "daemon/config_file.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

#include "base/log.h"
#include "base/text.h"
#include "base/text_file.h"
#include "base/units.h"

#define MAX_FILE_SIZE MIB(1)

static const char *const quotes[][2] = {{"\"", "\""}, {"'", "'"}, {"“", "”"}, {"‘", "’"}};

static bool is_over(char *rest)
{
	return strchr("#;", *text_file_skip_blanks(rest));
}

/* Without quotes, a comment starts only after a blank, so that `a#b` is a value. */
static size_t length_before_comment(char *text)
{
	size_t length = 0;

	while (text[length]) {
		char *next = text_file_skip_blanks(text + length);

		if (next > text + length && is_over(next))
			break;
		length = next - text + 1;
	}
	return length;
}

/* NULL if its quotes are wrong. */
static char *parse_value(char *text)
{
	for (size_t i = 0; i < ARRAY_SIZE(quotes); i++) {
		const char *inside = text_after(text_file_skip_blanks(text), quotes[i][0]);
		char *end = inside ? strstr(inside, quotes[i][1]) : NULL;

		if (inside)
			return end && is_over(end + strlen(quotes[i][1]))
				       ? xstrndup(inside, end - inside)
				       : NULL;
	}
	text[length_before_comment(text)] = '\0';
	return xstrdup(text_file_skip_blanks(text));
}

const char *const *config_file_quotes(const char *value)
{
	static const char *const none[] = {"", ""};
	autofree char *line = xasprintf(" %s", value), *read_back = parse_value(line);

	if (read_back && strcmp(read_back, value) == 0 && !strpbrk(value, TEXT_FILE_BLANKS))
		return none;
	for (size_t i = 0; i < ARRAY_SIZE(quotes); i++)
		if (!strstr(value, quotes[i][1]))
			return quotes[i];
	return none;
}

/* Returns what is wrong with it, if anything is. */
static const char *parse_line(char *text, unsigned number, config_lines *lines)
{
	struct config_line line = {.number = number};
	size_t length;

	if (is_over(text))
		return NULL;
	if (*text == '[')
		return strncasecmp(text, "[brood]", 7) == 0 && is_over(text + 7)
			       ? NULL
			       : "there are no sections, other than an optional [brood]";

	length = strcspn(text, "=:#;");
	if (text[length] == '=' || text[length] == ':') {
		line.value = parse_value(text + length + 1);
		if (!line.value)
			return "a value that starts with a quote must end with the same quote";
	}
	text[length] = '\0';
	line.name = xstrdup(text_file_trim(text));
	array_push(lines, line);
	return NULL;
}

int config_file_parse(const char *path, char *text, config_lines *lines)
{
	unsigned number = 1;

	for (char *line; (line = text_file_next_line(&text)); number++) {
		const char *wrong = parse_line(line, number, lines);

		if (wrong)
			return log_failure(-EINVAL, "%s:%u: %s", path, number, wrong);
	}
	return 0;
}

int config_file_read(const char *path, bool required, config_lines *lines)
{
	/* It doesn't wait for a pipe that has no writer, since sampling may be waiting for it. */
	autoclose int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	autofree char *text = NULL;
	int r = fd < 0 || fcntl(fd, F_SETFL, 0) < 0 ? -errno
						    : text_file_read(fd, MAX_FILE_SIZE, &text);

	if (r == -ENOENT && !required)
		return 0;
	if (r == -EILSEQ)
		return log_failure(r, "%s is not text. Save it as UTF-8", path);
	if (r == -EFBIG)
		return log_failure(r, "%s is larger than a configuration file may be, 1 MiB", path);
	if (r < 0)
		return log_failure(r, "cannot read the configuration file %s: %s", path,
				   strerror(-r));
	return config_file_parse(path, text, lines);
}

void config_lines_clear(config_lines *lines)
{
	array_each(line, lines) {
		free(line->name);
		free(line->value);
	}
	array_free(lines);
}
