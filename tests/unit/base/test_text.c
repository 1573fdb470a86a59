#include <errno.h>
#include <string.h>

#include "base/alloc.h"
#include "base/text.h"
#include "unit/unit.h"

#define BAD "\uFFFD"

static void assert_printed(const char *bytes, size_t size, const char *expected)
{
	/* A copy of the exact size, so that the sanitizer sees any read past the end. */
	autofree char *exact = xmemdup(bytes, size);
	autofree char *text = text_printable(exact, size);

	assert_string_equal(text, expected);
}

#define ASSERT_PRINTED(literal, expected) assert_printed(literal, sizeof(literal) - 1, expected)

TEST(good_text_is_kept)
{
	ASSERT_PRINTED("", "");
	ASSERT_PRINTED("a <b>; é 计算 🔥", "a <b>; é 计算 🔥");
}

TEST(controls_are_replaced)
{
	ASSERT_PRINTED("\033[0m\n\t\177", BAD "[0m" BAD BAD BAD);
	ASSERT_PRINTED("a\0z", "a" BAD "z");
	ASSERT_PRINTED("\xc2\x9b", BAD);		     /* the one-character CSI */
	ASSERT_PRINTED("\xe2\x80\xa8\xe2\x80\xa9", BAD BAD); /* line and paragraph separators */
	ASSERT_PRINTED("\xe2\x80\xae\xe2\x80\xac",
		       BAD BAD); /* right-to-left override, and its end */
}

TEST(each_malformed_byte_is_replaced)
{
	ASSERT_PRINTED("\x80z\xff", BAD "z" BAD);
	ASSERT_PRINTED("\xe8\xae", BAD BAD);		     /* cut short */
	ASSERT_PRINTED("\xc0\xaf", BAD BAD);		     /* a slash, written too long */
	ASSERT_PRINTED("\xed\xa0\x80", BAD BAD BAD);	     /* a surrogate */
	ASSERT_PRINTED("\xf4\x90\x80\x80", BAD BAD BAD BAD); /* past the last code point */
}

TEST(printable_text_stays_as_it_is)
{
	unsigned seed = 1;

	for (int round = 0; round < 5000; round++) {
		autofree char *once = NULL;
		char bytes[8];

		for (size_t i = 0; i < sizeof(bytes); i++)
			bytes[i] = (char)rand_r(&seed);
		once = text_printable(bytes, sizeof(bytes));
		assert_printed(once, strlen(once), once);
	}
}

TEST(code_points_are_encoded)
{
	static const struct {
		uint32_t code_point;
		const char *bytes;
	} cases[] = {
		{0x7f, "\x7f"},	   {0x80, "\xc2\x80"},	    {0x7ff, "\u07ff"},
		{0x800, "\u0800"}, {0x10000, "\U00010000"}, {0x10ffff, "\U0010ffff"},
		{0xd800, BAD},	   {0x110000, BAD},
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		char out[UTF8_MAX + 1] = "";

		assert_int_equal(text_encode_utf8(cases[i].code_point, out),
				 strlen(cases[i].bytes));
		assert_string_equal(out, cases[i].bytes);
	}
}

static void assert_utf16(const char *bytes, size_t size, bool is_big_endian, const char *expected,
			 ssize_t unpaired)
{
	autofree char *text = NULL;

	assert_int_equal(text_from_utf16(bytes, size, is_big_endian, &text, &size), unpaired);
	assert_string_equal(text, expected);
	assert_int_equal(size, strlen(expected));
}

TEST(utf16_is_decoded_and_its_faults_are_told)
{
	char *text;
	size_t size;

	assert_utf16("", 0, false, "", 0);
	assert_utf16("z\0\xa1\x8b\x3d\xd8\x25\xdd", 8, false, "z计🔥", 0);
	assert_utf16("\0z\x8b\xa1\xd8\x3d\xdd\x25", 8, true, "z计🔥", 0);
	assert_utf16("\xdd\x25\xd8\x3d\0z\xd8\x3d", 8, true, BAD BAD "z" BAD, 3);
	assert_int_equal(text_from_utf16("z\0z", 3, false, &text, &size), -EILSEQ);
}

TEST(prefixes_suffixes_and_base_names)
{
	assert_string_equal(text_after("libc.so", "lib"), "c.so");
	assert_null(text_after("li", "lib"));
	assert_true(text_ends_with("a.pb.gz", ".pb.gz"));
	assert_false(text_ends_with("gz", ".pb.gz"));
	assert_string_equal(path_basename("/usr/lib/libc.so"), "libc.so");
	assert_string_equal(path_basename("[vdso]"), "[vdso]");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(good_text_is_kept),
		cmocka_unit_test(controls_are_replaced),
		cmocka_unit_test(each_malformed_byte_is_replaced),
		cmocka_unit_test(printable_text_stays_as_it_is),
		cmocka_unit_test(code_points_are_encoded),
		cmocka_unit_test(utf16_is_decoded_and_its_faults_are_told),
		cmocka_unit_test(prefixes_suffixes_and_base_names),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
