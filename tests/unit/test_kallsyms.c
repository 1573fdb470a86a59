#include <errno.h>
#include <string.h>

#include "symbolize/kallsyms.h"
#include "unit/unit.h"

#define CORE 0xffffffff81000000
#define LOADED 0xffffffffc0000000

static const char listing[] = "0000000000000000 A fixed_percpu_data\n"
			      "ffffffff81000000 T _stext\n"
			      "ffffffff81000000 T startup_64\n"
			      "ffffffff810000f0 T __pfx_schedule\n"
			      "ffffffff81000100 T __sched_text_start\n"
			      "ffffffff81000100 T schedule\n"
			      "ffffffff81000200 t copy_page.isra.0\n"
			      "ffffffff81000300 T _etext\n"
			      "ffffffff82000000 D jiffies\n"
			      "ffffffffc0001080 t ovl_write\t[overlay]\n"
			      "ffffffffc0001000 t ovl_read\t[overlay]\n"
			      "ffffffffc0000100 t bpf_prog_0123456789abcdef_filter\t[bpf]\n";

static int read_text(struct kallsyms *kallsyms, const char *text, const address_list *addresses)
{
	struct span spans[] = {{LOADED + 0x1000, LOADED + 0x2000},
			       {LOADED + 0x100, LOADED + 0x140}};
	FILE *file = fmemopen((char *)text, strlen(text), "r");
	int r = kallsyms_read(kallsyms, file, &(struct loaded_code){.spans = {spans, 2, 0}},
			      addresses);

	fclose(file);
	return r;
}

static const char *name_at(const struct kallsyms *kallsyms, uint64_t address)
{
	const struct name *name = kallsyms_find(kallsyms, address);

	return name ? name->text : "none";
}

static const struct {
	uint64_t address;
	const char *name;
} examples[] = {
	{CORE - 1, "none"},
	{CORE, "startup_64"},
	{CORE + 0xf8, "none"},
	{CORE + 0x100, "schedule"},
	{CORE + 0x1ff, "schedule"},
	{CORE + 0x2ff, "copy_page"},
	{CORE + 0x300, "none"},
	{CORE + 0x1000008, "none"},
	{LOADED + 0x13f, "bpf_prog_0123456789abcdef_filter"},
	{LOADED + 0x140, "none"},
	{LOADED + 0x107f, "ovl_read"},
	{LOADED + 0x1fff, "ovl_write"},
	{LOADED + 0x2000, "none"},
};

TEST(any_set_of_addresses_gets_the_same_names)
{
	for (unsigned set = 1; set < 1U << ARRAY_SIZE(examples); set += 3) {
		cleanup(kallsyms_clear) struct kallsyms kallsyms = {};
		autoarray address_list addresses = {};

		for (size_t i = 0; i < ARRAY_SIZE(examples); i++)
			if (set >> i & 1)
				array_push(&addresses, examples[i].address);
		assert_int_equal(read_text(&kallsyms, listing, &addresses), 0);

		/* What was learnt about the other addresses on the way must be right too. */
		for (size_t i = 0; i < ARRAY_SIZE(examples); i++)
			if (set >> i & 1 || kallsyms_find(&kallsyms, examples[i].address))
				assert_string_equal(name_at(&kallsyms, examples[i].address),
						    examples[i].name);
	}
}

TEST(hidden_addresses_give_no_names)
{
	cleanup(kallsyms_clear) struct kallsyms kallsyms = {};
	uint64_t address = CORE;

	assert_int_equal(read_text(&kallsyms, "0000000000000000 T _stext\n0000000000000000 T f\n",
				   &(address_list){&address, 1, 0}),
			 -EPERM);
	assert_null(kallsyms_find(&kallsyms, address));
}

TEST(loaded_names_are_dropped_when_the_set_of_modules_differs)
{
	cleanup(kallsyms_clear) struct kallsyms kallsyms = {.fingerprint = 1};
	uint64_t known[] = {CORE + 0x100, LOADED + 0x1000};

	assert_int_equal(read_text(&kallsyms, listing, &(address_list){known, 2, 0}), 0);
	assert_string_equal(name_at(&kallsyms, known[1]), "ovl_read");
	kallsyms_look_up(&kallsyms, &(address_list){known, 2, 0});
	assert_string_equal(name_at(&kallsyms, known[0]), "schedule");
	assert_string_not_equal(name_at(&kallsyms, known[1]), "ovl_read");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(any_set_of_addresses_gets_the_same_names),
		cmocka_unit_test(hidden_addresses_give_no_names),
		cmocka_unit_test(loaded_names_are_dropped_when_the_set_of_modules_differs),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
