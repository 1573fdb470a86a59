#include "symbolize/kallsyms.h"

#include <errno.h>
#include <string.h>
#include <sys/param.h>

#include "base/log.h"
#include "base/text.h"
#include "symbolize/readable.h"

#define MAX_NAME_SIZE 512	 /* the kernel's KSYM_NAME_LEN */
#define MAX_TRAMPOLINE_SIZE 4096 /* they are listed nowhere else */

/*
 * The file has 100,000 lines and more, in no useful order. Rather than sort them, note for each gap
 * between two wanted addresses the first and the last symbol in it.
 */
struct gap {
	uint64_t first, last; /* 0 while it has none */
	char *name;	      /* of the last; NULL if that is no function */
};

/* What the linker script puts at the edges of sections, and the padding before functions. */
static bool is_landmark(const char *name)
{
	return text_ends_with(name, "_text_start") || text_ends_with(name, "_text_end") ||
	       text_after(name, "__pfx_") || strcmp(name, "_text") == 0 ||
	       strcmp(name, "_stext") == 0 || strcmp(name, "_etext") == 0;
}

static void note_symbol(struct gap *gap, uint64_t address, const char *name)
{
	if (!gap->first || address < gap->first)
		gap->first = address;
	if (address < gap->last)
		return;
	if (address == gap->last && gap->name &&
	    (!name || !symbol_is_better(&(struct symbol){.name = name},
					&(struct symbol){.name = gap->name})))
		return;
	free(gap->name);
	gap->name = name ? xstrndup(name, MAX_NAME_SIZE) : NULL;
	gap->last = address;
}

/* A line is `address type name`, and `\t[module]` outside the kernel proper. */
static int scan(FILE *file, const address_list *addresses, struct gap *gaps, struct span *core)
{
	autofree char *line = NULL;
	size_t capacity;

	while (getline(&line, &capacity, file) > 0) {
		char *rest, *name;
		uint64_t address = strtoull(line, &rest, 16);
		bool is_code;

		if (strnlen(rest, 4) < 4)
			continue;
		is_code = strchr("tTwW", rest[1]);
		if (is_code && !address)
			return -EPERM;
		name = rest + 3;
		name[strcspn(name, "\t\n")] = '\0';
		if (strcmp(name, "_stext") == 0)
			core->start = address;
		if (strcmp(name, "_etext") == 0)
			core->end = address;
		note_symbol(&gaps[address_list_rank(addresses, address)], address,
			    is_code && !is_landmark(name) ? name : NULL);
	}
	return 0;
}

static bool contains(struct span span, uint64_t address)
{
	return address >= span.start && address < span.end;
}

/* Between loaded things lies code without symbols, such as seccomp filters. */
static uint64_t end_of_loaded(const struct loaded_code *code, const struct gap *gap)
{
	uint64_t end = UINT64_MAX;

	if (text_after(gap->name, "bpf_trampoline_") || text_after(gap->name, "ftrace_trampoline"))
		return gap->last + MAX_TRAMPOLINE_SIZE;
	array_each(span, &code->spans)
		if (contains(*span, gap->last))
			end = MIN(end, span->end);
	return end == UINT64_MAX ? gap->last : end;
}

/* Adds what holds at `address`, given the symbols on both sides. Returns how far that reaches. */
static uint64_t add_name(struct names *names, const char *symbol, struct span function,
			 uint64_t address)
{
	struct name name = {.span = {address, address + 1}};
	autofree char *text = NULL;

	if (symbol && contains(function, address)) {
		struct readable_name readable = readable_name(symbol, &(symtab){});

		name = (struct name){.span = function, .stage = readable.stage};
		name.text = text = readable.text;
	}
	names_add(names, &name);
	return name.span.end;
}

int kallsyms_read(struct kallsyms *kallsyms, FILE *file, const struct loaded_code *code,
		  const address_list *addresses)
{
	autofree struct gap *gaps = xcalloc(addresses->count + 1, sizeof(*gaps));
	const struct gap *below = gaps, *above = gaps, *end = gaps + addresses->count;
	struct span core = {};
	uint64_t done = 0;
	int r = scan(file, addresses, gaps, &core);

	for (size_t i = 0; r == 0 && i < addresses->count; i++) {
		uint64_t address = addresses->items[i];
		bool is_core = contains(core, address);
		struct span function;

		if (gaps[i].last)
			below = &gaps[i];
		while (above < end && (above <= &gaps[i] || !above->first))
			above++;
		if (address < done)
			continue;
		function = (struct span){below->last, above->first ?: UINT64_MAX};
		if (!is_core && below->name)
			function.end = MIN(function.end, end_of_loaded(code, below));
		done = add_name(is_core ? &kallsyms->core : &kallsyms->loaded, below->name,
				function, address);
	}
	for (size_t i = 0; i <= addresses->count; i++)
		free(gaps[i].name);
	names_sort(&kallsyms->core);
	names_sort(&kallsyms->loaded);
	return r;
}

static int read_proc(struct kallsyms *kallsyms, const struct loaded_code *code,
		     const address_list *addresses)
{
	FILE *file = fopen("/proc/kallsyms", "re");
	int r = file ? kallsyms_read(kallsyms, file, code, addresses) : -errno;

	if (file)
		fclose(file);
	if (r == 0 || kallsyms->has_warned)
		return r;
	if (r == -EPERM)
		log_warning(
			"kernel frames have no names: /proc/kallsyms shows addresses only with CAP_SYSLOG and the sysctl kernel.kptr_restrict below 2");
	else
		log_warning("kernel frames have no names: /proc/kallsyms: %s", strerror(-r));
	kallsyms->has_warned = true;
	return r;
}

int kallsyms_look_up(struct kallsyms *kallsyms, const address_list *addresses)
{
	autoarray address_list outside = {}, unknown = {};
	struct loaded_code code;
	const struct name *name;
	int r;

	names_trim(&kallsyms->core);
	names_trim(&kallsyms->loaded);
	array_each(address, addresses)
		if (!names_find(&kallsyms->core, *address, &name))
			array_push(&outside, *address);
	if (!outside.count)
		return 0;

	code = loaded_code_list();
	if (code.fingerprint != kallsyms->fingerprint)
		names_clear(&kallsyms->loaded);
	kallsyms->fingerprint = code.fingerprint;
	array_each(address, &outside)
		if (!names_find(&kallsyms->loaded, *address, &name))
			array_push(&unknown, *address);
	address_list_sort(&unknown);
	r = unknown.count ? read_proc(kallsyms, &code, &unknown) : 0;
	array_free(&code.spans);
	return r;
}

const struct name *kallsyms_find(const struct kallsyms *kallsyms, uint64_t address)
{
	const struct name *name;

	if (!names_find(&kallsyms->core, address, &name) &&
	    !names_find(&kallsyms->loaded, address, &name))
		return NULL;
	return name->text[0] ? name : NULL;
}

void kallsyms_clear(struct kallsyms *kallsyms)
{
	names_clear(&kallsyms->core);
	names_clear(&kallsyms->loaded);
}
