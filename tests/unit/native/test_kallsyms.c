#include <errno.h>
#include <string.h>

#include "native/symbols/kallsyms.h"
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

static int read_text(struct kernel_table *table, const char *text)
{
	struct kernel_module loaded[] = {{{LOADED + 0x1000, LOADED + 0x2000}, 1},
					 {{LOADED + 0x100, LOADED + 0x140}, 3}};
	FILE *file = fmemopen((char *)text, strlen(text), "r");
	int r = kernel_table_read(table, file, &(module_list){loaded, 2, 0});

	fclose(file);
	return r;
}

static const char *symbol_at(const struct kernel_table *table, uint64_t address)
{
	static char name[KERNEL_NAME_SIZE];

	return kernel_table_find(table, address, name) ?: "none";
}

static const char *name_at(struct kallsyms *kallsyms, uint64_t address)
{
	const struct name *name;

	kallsyms_look_up(kallsyms, &(address_list){&address, 1, 0});
	name = kallsyms_find(kallsyms, address);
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
	{CORE + 0x2ff, "copy_page.isra.0"},
	{CORE + 0x300, "none"},
	{CORE + 0x1000008, "none"},
	{LOADED + 0x13f, "bpf_prog_0123456789abcdef_filter"},
	{LOADED + 0x140, "none"},
	{LOADED + 0x107f, "ovl_read"},
	{LOADED + 0x1fff, "ovl_write"},
	{LOADED + 0x2000, "none"},
};

TEST(an_address_gets_the_name_of_its_own_function_or_none)
{
	cleanup(kernel_table_clear) struct kernel_table table = {};

	assert_int_equal(read_text(&table, listing), 0);
	for (size_t i = 0; i < ARRAY_SIZE(examples); i++)
		assert_string_equal(symbol_at(&table, examples[i].address), examples[i].name);
}

TEST(a_long_list_of_like_names_gives_each_back)
{
	cleanup(kernel_table_clear) struct kernel_table table = {};
	autofree char *text = xstrdup("ffffffff81000000 T _stext\nffffffff81100000 T _etext\n");

	for (uint64_t i = 0; i < 200; i++)
		free(TAKE(text, xasprintf("%s%lx t f_%lu\n%lx T __pfx_g\n", text, CORE + 300 * i,
					  i * i % 1001, CORE + 300 * i + 200)));
	assert_int_equal(read_text(&table, text), 0);
	for (uint64_t i = 0; i < 200; i++) {
		autofree char *name = xasprintf("f_%lu", i * i % 1001);

		assert_string_equal(symbol_at(&table, CORE + 300 * i), name);
		assert_string_equal(symbol_at(&table, CORE + 300 * i + 199), name);
		assert_string_equal(symbol_at(&table, CORE + 300 * i + 200), "none");
	}
}

TEST(a_preamble_for_cfi_has_the_name_of_its_function)
{
	cleanup(kernel_table_clear) struct kernel_table table = {};

	assert_int_equal(read_text(&table, "ffffffff81000000 T _stext\n"
					   "ffffffff810000f0 T __cfi_schedule\n"
					   "ffffffff81000100 T schedule\n"
					   "ffffffff81000300 T _etext\n"),
			 0);
	assert_string_equal(symbol_at(&table, CORE + 0xf0), "schedule");
	assert_string_equal(symbol_at(&table, CORE + 0x2ff), "schedule");
}

TEST(hidden_addresses_give_no_names)
{
	cleanup(kernel_table_clear) struct kernel_table table = {};

	assert_int_equal(read_text(&table, "0000000000000000 T _stext\n0000000000000000 T f\n"),
			 -EPERM);
	assert_string_equal(symbol_at(&table, CORE), "none");
}

TEST(the_list_is_read_again_only_for_loaded_code_that_has_changed)
{
	cleanup(kallsyms_clear) struct kallsyms kallsyms = {};

	assert_int_equal(read_text(&kallsyms.table, listing), 0);
	array_push(&kallsyms.modules,
		   (struct kernel_module){{LOADED + 0x1000, LOADED + 0x2000}, 1});
	assert_string_equal(name_at(&kallsyms, UINT64_C(0xffff800000000000)), "none");
	assert_string_equal(name_at(&kallsyms, CORE + 0x100), "schedule");
	assert_string_equal(name_at(&kallsyms, CORE + 0x200), "copy_page");
	assert_string_not_equal(name_at(&kallsyms, LOADED + 0x1000), "ovl_read");
}

TEST(a_module_that_seems_to_reach_into_the_next_does_not_own_its_code)
{
	struct kernel_module modules[] = {{{LOADED + 0x2000, LOADED + 0x6000}, 1},
					  {{LOADED, LOADED + 0x3000}, 3}};
	module_list list = {modules, ARRAY_SIZE(modules), 0};

	assert_int_equal(kernel_module_at(&list, LOADED + 0x1fff).identity, 3);
	assert_int_equal(kernel_module_at(&list, LOADED + 0x2000).identity, 1);
	assert_int_equal(kernel_module_at(&list, LOADED + 0x6000).identity, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(an_address_gets_the_name_of_its_own_function_or_none),
		cmocka_unit_test(a_long_list_of_like_names_gives_each_back),
		cmocka_unit_test(a_preamble_for_cfi_has_the_name_of_its_function),
		cmocka_unit_test(hidden_addresses_give_no_names),
		cmocka_unit_test(the_list_is_read_again_only_for_loaded_code_that_has_changed),
		cmocka_unit_test(a_module_that_seems_to_reach_into_the_next_does_not_own_its_code),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
