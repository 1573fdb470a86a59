/*
 * Stacks are written from the leaf on. Of native frames, `n` is a library's, `A` and `B` are the
 * loops of two copies of one CPython, and `P` is PyPy's. Each one's Python frames are its small
 * letter.
 */
#include <ctype.h>
#include <string.h>

#include "runtime/cpython/operations.h"
#include "runtime/nesting.h"
#include "unit/unit.h"

#define MAX_FRAMES 12
#define LOOP 0x1000

static struct cpython_interpreter cpython = {
	.common.runtime = &cpython_runtime, .counts_loops = true, .loop = {LOOP, LOOP + 1}};
static struct interpreter pypy;

static struct interpreter *interpreter_of(char letter)
{
	pypy.runtime = runtimes[RUNTIME_PYPY];
	return letter == 'n' ? NULL : letter == 'P' ? &pypy : &cpython.common;
}

static struct nesting nesting_of(const char *python)
{
	struct nesting nesting = {};

	for (size_t i = 0; python[i]; i++) {
		char letter = (char)toupper(python[i]);
		const struct interpreter *interpreter = interpreter_of(letter);

		if (!i || python[i] != python[i - 1])
			nesting.stacks[nesting.count++] = (struct instance_stack){
				interpreter->runtime, interpreter, letter, i, 0};
		nesting.stacks[nesting.count - 1].count++;
	}
	return nesting;
}

/* A `?` ends a native stack that isn't whole. A `!` ends a result that lacks Python frames. */
static void check(const char *native, const char *python, const char *expected)
{
	struct python_frame python_frames[MAX_FRAMES] = {};
	struct nesting nesting = nesting_of(python);
	struct c_frame c_frames[MAX_FRAMES];
	struct thread_stacks all = {
		.python = python_frames,
		.python_count = strlen(python),
		.native = c_frames,
		.native_count = strcspn(native, "?"),
		.native_whole = !strchr(native, '?'),
	};
	char result[2 * MAX_FRAMES + 2] = "", *next = result;
	autoarray slot_list slots = {};
	enum placement placement;

	for (size_t i = 0; i < all.native_count; i++)
		c_frames[i] = (struct c_frame){.address = LOOP,
					       .bias = native[i],
					       .interpreter = interpreter_of(native[i])};
	placement = nesting_place_frames(&nesting, &all, &slots);
	array_each(slot, &slots)
		*next++ = slot->kind == SLOT_NATIVE   ? native[slot->index]
			  : slot->kind == SLOT_PYTHON ? python[slot->index]
						      : '?';
	*next = placement == PLACED_IN_PART ? '!' : '\0';
	assert_string_equal(result, expected);
}

TEST(the_native_stack_gives_the_order)
{
	check("nAnBBnAn", "aabb", "naAnbBbBnaAn");
	check("nAnBBnAn", "bbaa", "naAnbBbBnaAn");
	check("nAnPPn", "ppa", "naAnppPPn");
}

TEST(the_loops_of_a_copy_are_not_counted)
{
	check("nBnAn", "a", "nBnaAn");
}

TEST(beyond_its_end_one_instance_still_has_an_order)
{
	check("nBnAn?", "aaab", "nbBnaAaa?");
	check("nBn?", "aab", "nbBaa?");
}

TEST(no_order_is_guessed)
{
	check("nBnAn?", "aabb", "nbBnaA!");
	check("n?", "ab", "n!");
	check("?", "ab", "!");
	check("nBnAn", "aab", "n!");
	check("PnAnPn", "ppa", "P!");
	check("Pn?", "ppa", "P!");
	check("PnAn?", "ppa", "P!");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_native_stack_gives_the_order),
		cmocka_unit_test(the_loops_of_a_copy_are_not_counted),
		cmocka_unit_test(beyond_its_end_one_instance_still_has_an_order),
		cmocka_unit_test(no_order_is_guessed),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
