#include "runtime/cpython/values.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "base/memstream.h"
#include "base/text.h"
#include "runtime/cpython/object.h"

#define MAX_DIGITS 4 /* of an integer, at 30 bits each */

/* From 3.12 the low bits of an integer's size have its sign. */
#define SIGN_MASK 3
#define SIGN_NEGATIVE 2

/* repr() has no exponent between these. */
#define LEAST_PLAIN_EXPONENT (-4)
#define MOST_PLAIN_EXPONENT 15
#define DIGITS_OF_A_DOUBLE 17

static uint64_t first_field(struct target *target, uint64_t object)
{
	return read_word(target, object + target->objects->object_size);
}

/* Where `str` is bytes, `int` is one word and `long` has digits. */
static bool has_small_ints(const struct target *target)
{
	return !present(target->layout->str_length);
}

static char *none_text(struct target *target __attribute__((unused)),
		       uint64_t object __attribute__((unused)))
{
	return xstrdup("None");
}

static char *long_text(struct target *target, uint64_t object)
{
	const struct object_layout *objects = target->objects;
	uint64_t size = first_field(target, object);
	bool is_negative =
		objects->int_count_shift ? (size & SIGN_MASK) == SIGN_NEGATIVE : (int64_t)size < 0;
	uint64_t count = objects->int_count_shift ? size >> objects->int_count_shift
			 : is_negative		  ? -size
						  : size;
	char text[48] = "", *start = text + sizeof(text) - 1;
	unsigned __int128 value = 0;
	uint32_t digits[MAX_DIGITS];

	if (count > MAX_DIGITS ||
	    !read_memory(target, digits, count * sizeof(*digits), object + objects->int_digits))
		return NULL;
	while (count--)
		value = value << objects->int_digit_bits | digits[count];
	do {
		*--start = (char)('0' + value % 10);
		value /= 10;
	} while (value);
	return xasprintf("%s%s", is_negative ? "-" : "", start);
}

static char *int_text(struct target *target, uint64_t object)
{
	return has_small_ints(target) ? xasprintf("%" PRId64, (int64_t)first_field(target, object))
				      : long_text(target, object);
}

static char *bool_text(struct target *target, uint64_t object)
{
	autofree char *number = int_text(target, object);

	return number ? xstrdup(strcmp(number, "0") == 0 ? "False" : "True") : NULL;
}

/* With the fewest digits that read back as the same number. */
static char *float_text(struct target *target, uint64_t object)
{
	int decimals = 0, exponent;
	char text[32];
	double value;

	if (!read_memory(target, &value, sizeof(value), object + target->objects->object_size))
		return NULL;
	if (!isfinite(value))
		return xstrdup(isnan(value) ? "nan" : value < 0 ? "-inf" : "inf");
	for (;; decimals++) {
		snprintf(text, sizeof(text), "%.*e", decimals, value);
		if (strtod(text, NULL) == value || decimals == DIGITS_OF_A_DOUBLE - 1)
			break;
	}
	exponent = (int)strtol(strchr(text, 'e') + 1, NULL, 10);
	if (exponent < LEAST_PLAIN_EXPONENT || exponent > MOST_PLAIN_EXPONENT)
		return xstrdup(text);
	return xasprintf("%.*f", MAX(decimals - exponent, 1), value);
}

/* Whether it comes out as itself on a terminal. */
static bool write_if_printable(uint32_t character, FILE *out)
{
	char bytes[UTF8_MAX];
	size_t size = text_encode_utf8(character, bytes);
	autofree char *printable = text_printable(bytes, size);

	if (strcmp(printable, "\uFFFD") == 0 && character != 0xfffd)
		return false;
	fputs(printable, out);
	return true;
}

static void write_character(uint32_t character, char quote, bool is_byte, FILE *out)
{
	static const char letters[] = {['\t'] = 't', ['\n'] = 'n', ['\r'] = 'r'};

	if (character == '\\' || character == (uint32_t)quote)
		fprintf(out, "\\%c", (char)character);
	else if (character < sizeof(letters) && letters[character])
		fprintf(out, "\\%c", letters[character]);
	else if (character >= ' ' && !(is_byte && character > '~') &&
		 write_if_printable(character, out))
		return;
	else if (character <= UINT8_MAX)
		fprintf(out, "\\x%02x", character);
	else
		fprintf(out, character <= UINT16_MAX ? "\\u%04x" : "\\U%08x", character);
}

static char *string_text(struct target *target, uint64_t object)
{
	uint32_t characters[MAX_VALUE_LENGTH] = {};
	bool has_single = false, has_double = false;
	struct contents contents;
	size_t width, count, size;
	char *text, quote;
	FILE *out;

	if (!object_contents(target, object, &contents))
		return NULL;
	width = contents.width ?: 1;
	count = MIN(contents.size / width, MAX_VALUE_LENGTH);
	for (size_t i = 0; i < count; i++) {
		if (!read_memory(target, &characters[i], width, contents.address + i * width))
			return NULL;
		has_single |= characters[i] == '\'';
		has_double |= characters[i] == '"';
	}

	quote = has_single && !has_double ? '"' : '\'';
	out = memstream_open(&text, &size);
	fprintf(out, "%s%c", object_kind(target, object) == KIND_BYTES ? "b" : "", quote);
	for (size_t i = 0; i < count; i++)
		write_character(characters[i], quote, !contents.width, out);
	fprintf(out, "%c%s", quote, count < contents.size / width ? "..." : "");
	fclose(out);
	return text;
}

char *value_text(struct target *target, uint64_t object)
{
	static const struct {
		const char *type;
		char *(*text)(struct target *target, uint64_t object);
	} plain[] = {
		{"NoneType", none_text}, {"bool", bool_text},	{"int", int_text},
		{"long", long_text},	 {"float", float_text}, {"str", string_text},
		{"bytes", string_text},
	};
	uint64_t type = object_type(target, object);
	bool is_built_in = !(type_flags(target, type) & FLAG_HEAP_TYPE);
	autofree char *name = type_name(target, type);
	char *text = NULL;

	if (!*name || !object_is_type(target, type))
		return xstrdup("<unreadable>");
	for (size_t i = 0; is_built_in && i < ARRAY_SIZE(plain); i++)
		if (strcmp(name, plain[i].type) == 0)
			text = plain[i].text(target, object);
	return text ?: xasprintf("<%s>", name);
}
