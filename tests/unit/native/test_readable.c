#include <stdio.h>
#include <string.h>

#include "native/symbols/readable.h"
#include "unit/unit.h"

struct example {
	const char *symbol, *text;
};

static const symtab no_symbols;

static void check(const struct example *examples, size_t count, const symtab *others)
{
	for (size_t i = 0; i < count; i++) {
		autofree char *text = readable_name(examples[i].symbol, others).text;

		assert_string_equal(text, examples[i].text);
	}
}

static unsigned stage_of(const char *symbol)
{
	struct readable_name name = readable_name(symbol, &no_symbols);

	free(name.text);
	return name.stage;
}

TEST(pieces_and_versions_go_under_their_function)
{
	static const struct example examples[] = {
		{"memcpy@@GLIBC_2.14", "memcpy"},
		{"parse.cold", "parse"},
		{"parse.cold.12", "parse"},
		{"parse.part.0.isra.0.constprop.3", "parse"},
		{"parse.lto_priv.0.cold", "parse"},
		{"parse.llvm.1234567890123456789", "parse"},
		{"runtime.memmove.abi0", "runtime.memmove"},
		{"main.(*Cart).total.func1", "main.(*Cart).total.func1"},
		{"main.particle", "main.particle"},
		{".cold", ".cold"},
		{"", ""},
	};

	check(examples, ARRAY_SIZE(examples), &no_symbols);
}

TEST(cxx_has_no_parameters)
{
	static const struct example examples[] = {
		{"_ZNK4shop4Cart5totalEid", "shop::Cart::total"},
		{"_ZNK4shop4Cart5totalEid.cold", "shop::Cart::total"},
		{"_ZN4shop3sumIdEET_PKS1_m", "shop::sum<double>"},
		{"_ZN4shop4nameB5cxx11Ev", "shop::name"},
		{"_ZN12_GLOBAL__N_14stepEv", "(anonymous namespace)::step"},
		{"_ZN4shop4CartclEi", "shop::Cart::operator()"},
		{"_ZZN4shop3runEiENKUliE_clEi", "shop::run::{lambda(int)#1}::operator()"},
		{"_Znot_mangled", "_Znot_mangled"},
	};

	check(examples, ARRAY_SIZE(examples), &no_symbols);
}

TEST(long_names_lose_their_template_arguments)
{
	autofree char *symbol = xasprintf("_ZN3mapI200a%0199dE4findEv", 0);

	check(&(struct example){symbol, "map::find"}, 1, &no_symbols);
}

TEST(a_name_that_keeps_doubling_stays_mangled)
{
	char symbol[1024] = "_Z1fI1pIiiE", *end = symbol + strlen(symbol);

	for (int i = 1; i < 36; i++) {
		char last = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"[i];

		end += sprintf(end, "S0_IS%c_S%c_E", last, last);
		strcpy(end, "Evv");
		if (i == 1)
			check(&(struct example){symbol,
						"f<p<int, int>, p<p<int, int>, p<int, int> > >"},
			      1, &no_symbols);
	}
	check(&(struct example){symbol, symbol}, 1, &no_symbols);
}

TEST(rust_has_no_hashes)
{
	static const struct example examples[] = {
		{"_ZN4shop4Cart5total17h0123456789abcdefE", "shop::Cart::total"},
		{"_ZN4shop5total17h0123456789abcdefE.llvm.42", "shop::total"},
		{"_ZN36_$LT$T$u20$as$u20$core..any..Any$GT$7type_id17h0123456789abcdefE",
		 "<T as core::any::Any>::type_id"},
		{"_RNvCs1234_4shop5total", "shop::total"},
	};

	check(examples, ARRAY_SIZE(examples), &no_symbols);
}

TEST(cython_functions_have_their_python_names)
{
	struct symbol wrappers[] = {
		{.name = "__pyx_pw_4shop_4cart_1total"},
		{.name = "_ZL22__pyx_pw_4shop_11itemsP7_objectS0_"},
		{.name = "__pyx_pw_4shop_1prices"},
	};
	static const struct example examples[] = {
		{"__pyx_pw_4shop_4Cart_3total", "shop.Cart.total"},
		{"__pyx_pf_4shop_4Cart_2total.isra.0", "shop.Cart.total"},
		{"__pyx_f_4shop_4Cart_total", "shop.Cart.total"},
		{"__pyx_pw_6pandas_5_libs_3lib_15map_infer", "pandas._libs.lib.map_infer"},
		{"__pyx_pw_4shop_3add_tax", "shop.add_tax"},
		{"__pyx_pf_4shop_4cart_total", "shop.cart.total"},
		{"__pyx_pf_4shop_4cart_size", "shop.cart_size"},
		{"__pyx_pw_4shop_4Cart_1__init__", "shop.Cart.__init__"},
		{"__pyx_fuse_1_0__pyx_f_4shop_scale", "shop.scale"},
		{"_ZL19__pyx_f_4shop_scaled", "shop.scale"},
		{"__pyx_gb_4shop_2generator", "shop.prices"},
		{"__pyx_gb_4shop_12generator1", "shop.items"},
		{"__pyx_gb_4shop_40generator7", "shop.generator7"},
		{"__pyx_f_99999999999999999999999x_y", "__pyx_f_99999999999999999999999x_y"},
		{"__Pyx_PyObject_Call", "__Pyx_PyObject_Call"},
	};

	check(examples, ARRAY_SIZE(examples), &(symtab){wrappers, ARRAY_SIZE(wrappers), 0});
}

TEST(mypyc_functions_have_their_python_names)
{
	struct symbol symbols[] = {
		{.name = "CPyInit_shop"},
		{.name = "CPyInit_shop___cart"},
		{.name = "CPyInit_shop___eu___tax"},
		{.name = "CPyInit_shop___us___tax"},
		{.name = "PyInit_c3c6d6eb__mypyc"},
		{.name = "CPyDef_cart___Cart"},
		{.name = "CPyDef_cart___Cart___all_items"},
		{.name = "CPyDef_cart___all_prices"},
		{.name = "CPyDef_cart___prices"},
	};
	static const struct example examples[] = {
		{"CPyDef_cart___Cart___total", "shop.cart.Cart.total"},
		{"CPyPy_cart___Cart___total.cold", "shop.cart.Cart.total"},
		{"CPyDef_us___tax___rate", "shop.us.tax.rate"},
		{"CPyDef_shop___open", "shop.open"},
		{"CPyDef_cart_____top_level__", "shop.cart.<module>"},
		{"CPyDef_cart___Cart_____init__", "shop.cart.Cart.__init__"},
		{"CPyDef_cart____private", "shop.cart._private"},
		{"CPyDef_cart___a___3_b", "shop.cart.a___b"},
		{"CPyDunder___len__cart___Cart", "shop.cart.Cart.__len__"},
		{"CPyDef_cart___Cart___total__Base_glue", "shop.cart.Cart.total"},
		{"CPyDef_cart___Cart_____mypyc_setter__size", "shop.cart.Cart.size"},
		{"CPyDef_cart___all_prices_gen_____mypyc_generator_helper__",
		 "shop.cart.all_prices"},
		{"CPyPy_cart___all_items_Cart_gen___send", "shop.cart.Cart.all_items"},
		{"CPyDunder_am_sendcart___prices_gen", "shop.cart.prices"},
		{"CPyDef_cart___by_size_all_prices_obj_____call__", "shop.cart.all_prices.by_size"},
		{"CPyDef_cart_____mypyc_lambda__3_all_items_Cart_obj_____call__",
		 "shop.cart.Cart.all_items.<lambda>"},
		{"CPyDef_cart___cached_obj_____call__", "shop.cart.cached"},
		{"CPyDef_", "CPyDef_"},
		{"CPyTagged_Add", "CPyTagged_Add"},
	};

	check(examples, ARRAY_SIZE(examples), &(symtab){symbols, ARRAY_SIZE(symbols), 0});
	check(&(struct example){"CPyDef_total", "shop.total"}, 1,
	      &(symtab){&(struct symbol){.name = "PyInit_shop"}, 1, 0});
}

TEST(numba_functions_have_their_python_names)
{
	static const struct example examples[] = {
		{"_ZN8__main__6kernelB2v1B6c8tJTIEx", "__main__.kernel"},
		{"_ZN7cpython4shop6my_addB3v12B6c8tJTIEx", "shop.my_add"},
		{"cfunc._ZN4shop5to_f8B2v1B6c8tJTIEx", "shop.to_f8"},
		{"_ZN4shop4make12_3clocals_3e4stepB2v3B2c8Ex", "shop.make.<locals>.step"},
		{"_ZN4shop9caf_c3_a9B2v3B2c8Ex", "shop.café"},
		{"_ZN4shop5totalB7v160006Ev", "shop::total"},
	};

	check(examples, ARRAY_SIZE(examples), &no_symbols);
}

TEST(stages_rise_from_wrapper_to_body)
{
	assert_true(stage_of("__pyx_pw_1m_1f") < stage_of("__pyx_pf_1m_f"));
	assert_true(stage_of("__pyx_pf_1m_f.part.0") < stage_of("__pyx_f_1m_f"));
	assert_true(stage_of("_ZN7cpython1m1fB2v1B2c8Ex") < stage_of("_ZN1m1fB2v1B2c8Ex"));
	assert_true(stage_of("f") < stage_of("f.part.0"));
	assert_int_equal(stage_of("f"), stage_of("f.cold"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(pieces_and_versions_go_under_their_function),
		cmocka_unit_test(cxx_has_no_parameters),
		cmocka_unit_test(long_names_lose_their_template_arguments),
		cmocka_unit_test(a_name_that_keeps_doubling_stays_mangled),
		cmocka_unit_test(rust_has_no_hashes),
		cmocka_unit_test(cython_functions_have_their_python_names),
		cmocka_unit_test(mypyc_functions_have_their_python_names),
		cmocka_unit_test(numba_functions_have_their_python_names),
		cmocka_unit_test(stages_rise_from_wrapper_to_body),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
