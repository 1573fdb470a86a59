#include <string.h>

#include "base/alloc.h"
#include "runtime/title.h"
#include "unit/unit.h"

/* `|` stands for the NUL after each argument. */
static char *title_of(const char *comm, const char *arguments)
{
	autofree char *bytes = xmemdup(arguments, strlen(arguments));

	for (size_t i = 0; arguments[i]; i++)
		if (bytes[i] == '|')
			bytes[i] = '\0';
	return process_title(comm, cursor_of(bytes, strlen(arguments)));
}

TEST(names_say_what_runs_and_nothing_else)
{
	static const char *const cases[][3] = {
		{"python3", "python3|manage.py|--password=x|", "manage.py"},
		{"python3.13t", "python|-u|-X|dev|-Wignore|/srv/app/run.py|", "run.py"},
		{"python", "python|-m|celery|worker|", "celery"},
		{"python", "python|-Bmhttp.server|", "http.server"},
		{"python", "python|-c|token = 'x'|", "python"},
		{"python", "python|-Sctoken|secret|", "python"},
		{"python", "python|-|secret|", "python"},
		{"python", "python|--|-odd.py|", "-odd.py"},
		{"python", "python|--check-hash-based-pycs|never|a.py|", "a.py"},
		{"python", "python|tool/__main__.py|", "tool"},
		{"python", "python|tool/|", "tool"},
		{"python", "python|cut-sho", "python"},
		{"python", "", "python"},
		{"python-lsp", "python-lsp|secret|", "python-lsp"},
		{"gunicorn", "/usr/bin/python3|/usr/bin/gunicorn|app:app|", "gunicorn"},
		{"a-rather-long-s", "/usr/bin/python3|-u|/bin/a-rather-long-script|x|",
		 "a-rather-long-script"},
		{"celeryd: worker", "celeryd: worker --broker=secret|", "celeryd: worker"},
		{"ld-linux-x86-64", "/lib64/ld-linux-x86-64.so.2|/bin/python3|-u|a.py|", "a.py"},
		{"ld.so", "ld.so|--argv0|b.py|--inhibit-cache|--preload|--|python|-mc|", "c"},
		{"ld-musl-x86_64.", "ld-musl|--library-path=/lib|--|./python|a.py|", "a.py"},
		{"libc.so", "libc.so|/bin/a-rather-long-program|secret|", "a-rather-long-program"},
		{"ld.so", "ld.so|--option-to-come|secret|python|a.py|", "ld.so"},
		{"ld.so", "ld.so|--preloaded|secret|python|a.py|", "ld.so"},
		{"ld.so", "ld.so|--library-path|/cut/sho", "ld.so"},
		{"ld.so", "ld.so|--list|python|", "ld.so"},
		{"ld", "ld|secret.o|", "ld"},
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		autofree char *title = title_of(cases[i][0], cases[i][1]);

		assert_string_equal(title, cases[i][2]);
	}
}

TEST(workers_of_multiprocessing_have_no_name_of_their_own)
{
	assert_null(title_of("python", "python|-c|from multiprocessing.spawn import spawn_main|"));
	assert_null(
		title_of("python", "python|-B|-c|import sys; from multiprocessing.forkserver imp"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(names_say_what_runs_and_nothing_else),
		cmocka_unit_test(workers_of_multiprocessing_have_no_name_of_their_own),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
