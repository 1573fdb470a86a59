#include "daemon/push/headers.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "base/log.h"
#include "base/text.h"
#include "base/text_file.h"
#include "base/units.h"
#include "daemon/push/protocol.h"

#define MAX_FILE_SIZE KIB(64)
#define TOKEN_PUNCTUATION "!#$%&'*+-.^_`|~"

/* So many bytes in a row of a value are taken for a quotation. */
#define QUOTATION_SIZE 8

void headers_clear(header_list *headers)
{
	array_free_deep(headers);
}

/* It is read anew for each profile, so a pipe won't do. */
static int read_file(const char *path, char **ret)
{
	autoclose int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	struct stat status;

	if (fd < 0 || fstat(fd, &status) < 0)
		return -errno;
	return S_ISREG(status.st_mode) ? text_file_read(fd, MAX_FILE_SIZE, ret) : -EMEDIUMTYPE;
}

static const char *explain(int error)
{
	switch (error) {
	case -EMEDIUMTYPE:
		return "it is no regular file";
	case -EFBIG:
		return "it has more than 64 KiB";
	case -EILSEQ:
		return "it is no text in UTF-8 or UTF-16";
	default:
		return strerror(-error);
	}
}

/* As it is sent, in new text; NULL if the line is no header. */
static char *header_of(char *line)
{
	char *value = line, *name = text_file_trim(strsep(&value, ":"));
	autofree char *pasted = NULL;

	if (!value || !*name || !*(value = text_file_skip_blanks(value)))
		return NULL;
	for (const char *c = name; *c; c++)
		if (!isalnum((unsigned char)*c) && !strchr(TOKEN_PUNCTUATION, *c))
			return NULL;
	for (const char *c = value; *c; c++)
		if (*c != '\t' && iscntrl((unsigned char)*c))
			return NULL;
	if (strstr(value, NO_BREAK_SPACE))
		value = pasted = text_file_squeeze(value);
	return xasprintf("%s: %s", name, value);
}

bool headers_add(header_list *headers, const char *name, const char *value)
{
	autofree char *line = xasprintf("%s:%s", name, value);
	char *header = strchr(name, ':') ? NULL : header_of(line);

	if (header)
		array_push(headers, header);
	return header;
}

void headers_add_missing(header_list *headers, const header_list *others)
{
	size_t count = headers->count;

	array_each(other, others) {
		size_t i = 0;

		while (i < count &&
		       strncasecmp(headers->items[i], *other, strcspn(*other, ":") + 1) != 0)
			i++;
		if (i == count)
			array_push(headers, xstrdup(*other));
	}
}

static const struct protocol *section_of(char *line)
{
	char *end = line + strlen(line) - 1;

	if (*line != '[' || *end != ']')
		return NULL;
	return protocol_by_name(line + 1, end - line - 1);
}

int headers_read(const char *path, const char *protocol, header_list *headers, char **why)
{
	const struct protocol *section = NULL;
	autofree char *text = NULL;
	int r = read_file(path, &text);
	unsigned number = 1;

	if (r < 0) {
		*why = xasprintf("cannot read %s: %s", path, explain(r));
		return r;
	}
	for (char *line, *rest = text; (line = text_file_next_line(&rest)); number++) {
		autofree char *header = NULL;

		if (strchr("#;", *line))
			continue;
		if (section_of(line)) {
			section = section_of(line);
		} else if (!(header = header_of(line))) {
			*why = xasprintf("%s:%u is neither `Name: value`, [pyroscope] nor [otlp]",
					 path, number);
			return -EINVAL;
		} else if (!section || strcmp(section->name, protocol) == 0) {
			array_push(headers, TAKE_PTR(header));
		}
	}
	return 0;
}

void headers_warn_of_ambiguity(const header_list *headers)
{
	array_each(header, headers) {
		const char *value = strchr(*header, ':') + strlen(": ");

		if (strchr("\"'", *value) || text_after(value, "“"))
			log_warning("--push-headers: a value is sent with the quotes around it");
		else if (strstr(value, " #") || strstr(value, "\t#"))
			log_warning(
				"--push-headers: a value is sent with its # and what follows. A comment needs a line of its own");
	}
}

void headers_hide(const header_list *headers, char *text)
{
	autofree char *original = xstrdup(text);
	size_t length = strlen(text);

	array_each(header, headers) {
		const char *value = strchr(*header, ':') + 1;
		const char *space = strrchr(value, ' '); /* after a scheme, such as Bearer */
		size_t size = MIN(QUOTATION_SIZE, strlen(space ? space + 1 : value));

		for (size_t i = 0; i + size <= length; i++)
			if (memmem(value, strlen(value), original + i, size))
				memset(text + i, '*', size);
	}
}
