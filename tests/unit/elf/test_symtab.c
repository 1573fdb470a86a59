#include "elf/symtab.h"
#include "unit/unit.h"

#define SPACE 200

static const struct symbol *search_all(const symtab *table, uint64_t address)
{
	const struct symbol *best = NULL;

	array_each(symbol, table)
		if (address - symbol->start < symbol->size &&
		    (!best || symbol->start > best->start ||
		     (symbol->start == best->start && symbol_is_better(symbol, best))))
			best = symbol;
	return best;
}

TEST(agrees_with_a_full_search_over_all_of_the_span)
{
	static const char *const names[] = {"a", "b", "c", "d", "e", "f", "g", "h", "i", "j"};
	unsigned seed = 1;

	for (int round = 0; round < 200; round++) {
		autoarray symtab table = {};

		for (size_t i = 0; i < ARRAY_SIZE(names); i++)
			array_push(&table, (struct symbol){rand_r(&seed) % 20 * 8, names[i],
							   rand_r(&seed) % 40, rand_r(&seed) % 2});
		symtab_sort(&table);
		for (uint64_t address = 0; address < SPACE; address++) {
			struct span same;
			const struct symbol *found = symtab_find(&table, address, &same);

			assert_in_range(address, same.start, same.end - 1);
			for (uint64_t other = same.start; other < same.end && other < SPACE;
			     other++)
				assert_ptr_equal(found, search_all(&table, other));
		}
	}
}

TEST(the_public_alias_wins)
{
	struct symbol aliases[] = {
		{16, "__GI___libc_free", 8, true}, {16, "f", 8, true},
		{16, "__libc_free", 8, false},	   {16, "free@@GLIBC_2.2.5", 8, false},
		{16, "cfree", 8, false},
	};
	symtab table = {aliases, ARRAY_SIZE(aliases), 0};
	struct span same;

	assert_string_equal(symtab_find(&table, 20, &same)->name, "free@@GLIBC_2.2.5");
	assert_string_equal(symtab_at(&table, 16)->name, "free@@GLIBC_2.2.5");
	assert_null(symtab_at(&table, 17));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(agrees_with_a_full_search_over_all_of_the_span),
		cmocka_unit_test(the_public_alias_wins),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
