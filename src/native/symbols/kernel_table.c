#include "native/symbols/kernel_table.h"

#include <errno.h>
#include <string.h>
#include <sys/param.h>

#include "base/text.h"
#include "native/unwind/encoding.h"

#define MAX_TRAMPOLINE_SIZE 4096 /* they are listed nowhere else */
#define GROUP_SIZE 32

struct kernel_symbol {
	uint64_t start;
	size_t name; /* where it is in the listing's text; 0 is none */
};

struct listing {
	ARRAY(struct kernel_symbol) symbols;
	struct message text;
};

static void listing_clear(struct listing *listing)
{
	array_free(&listing->symbols);
	array_free(&listing->text);
}

void kernel_table_clear(struct kernel_table *table)
{
	array_free(&table->groups);
	array_free(&table->functions);
	table->core = (struct span){};
}

static const char *name_of(const struct listing *listing, const struct kernel_symbol *symbol)
{
	return (const char *)listing->text.items + symbol->name;
}

static size_t add_text(struct listing *listing, const char *name)
{
	size_t start = listing->text.count;

	message_add_bytes(&listing->text, name, strnlen(name, KERNEL_NAME_SIZE - 1));
	array_push(&listing->text, '\0');
	return start;
}

/* What the linker script puts at the edges of sections, and the padding before functions. */
static bool is_landmark(const char *name)
{
	return text_ends_with(name, "_text_start") || text_ends_with(name, "_text_end") ||
	       text_after(name, "__pfx_") || strcmp(name, "_text") == 0 ||
	       strcmp(name, "_stext") == 0 || strcmp(name, "_etext") == 0;
}

/*
 * A line is `address type name`, and `\t[module]` outside the kernel proper. A symbol that is no
 * function is entered without a name, since it still ends the one before.
 */
static int scan(FILE *file, struct listing *listing, struct span *core)
{
	autofree char *line = NULL;
	size_t capacity;

	add_text(listing, "");
	while (getline(&line, &capacity, file) > 0) {
		char *rest, *name;
		struct kernel_symbol symbol = {.start = strtoull(line, &rest, 16)};
		bool is_code;

		if (strnlen(rest, 4) < 4)
			continue;
		is_code = strchr("tTwW", rest[1]);
		if (is_code && !symbol.start)
			return -EPERM;
		name = rest + 3;
		name[strcspn(name, "\t\n")] = '\0';
		if (strcmp(name, "_stext") == 0)
			core->start = symbol.start;
		if (strcmp(name, "_etext") == 0)
			core->end = symbol.start;
		/* With CFI, a function has a preamble, which indirect calls may run. */
		if (is_code && !is_landmark(name))
			symbol.name = add_text(listing, text_after(name, "__cfi_") ?: name);
		array_push(&listing->symbols, symbol);
	}
	return 0;
}

static int compare_symbols(const void *left, const void *right)
{
	const struct kernel_symbol *a = left, *b = right;

	return COMPARE(a->start, b->start) ?: COMPARE(a->name, b->name);
}

/* Between loaded things lies code without symbols, such as seccomp filters. */
static uint64_t end_of_module(const module_list *code, const char *name, uint64_t start)
{
	if (text_after(name, "bpf_trampoline_") || text_after(name, "ftrace_trampoline"))
		return start + MAX_TRAMPOLINE_SIZE;
	return kernel_module_at(code, start).span.end ?: start;
}

static bool is_better(const struct listing *listing, const struct kernel_symbol *a,
		      const struct kernel_symbol *b)
{
	return !b->name || symbol_is_better(&(struct symbol){.name = name_of(listing, a)},
					    &(struct symbol){.name = name_of(listing, b)});
}

struct packer {
	struct kernel_table *table;
	size_t count;
	uint64_t end; /* these two are of the last function */
	const char *name;
};

/*
 * A function is its distance from the end of the last, its size, how much of the last one's name it
 * starts with, and the rest of its own.
 */
static void pack(struct packer *packer, struct span span, const char *name)
{
	struct message *out = &packer->table->functions;
	size_t shared = 0;

	if (packer->count++ % GROUP_SIZE == 0) {
		array_push(&packer->table->groups, (struct kernel_group){span.start, out->count});
		packer->end = span.start;
		packer->name = "";
	}
	while (name[shared] && name[shared] == packer->name[shared])
		shared++;
	message_add_uleb128(out, span.start - packer->end);
	message_add_uleb128(out, span.end - span.start);
	message_add_uleb128(out, shared);
	message_add_bytes(out, name + shared, strlen(name + shared) + 1);
	packer->end = span.end;
	packer->name = name;
}

/* Takes of the sorted symbols one for each function, which reaches to the next symbol. */
static void pack_all(struct kernel_table *table, const struct listing *listing,
		     const module_list *code)
{
	const struct kernel_symbol *all = listing->symbols.items;
	size_t count = listing->symbols.count;
	struct packer packer = {.table = table};

	for (size_t next = 0; next < count;) {
		struct kernel_symbol best = all[next++];
		uint64_t end;

		for (; next < count && all[next].start == best.start; next++)
			if (is_better(listing, &all[next], &best))
				best = all[next];
		if (!best.name)
			continue;
		end = next < count ? all[next].start : UINT64_MAX;
		if (!span_contains(table->core, best.start))
			end = MIN(end, end_of_module(code, name_of(listing, &best), best.start));
		if (end > best.start)
			pack(&packer, (struct span){best.start, end}, name_of(listing, &best));
	}
}

int kernel_table_read(struct kernel_table *table, FILE *file, const module_list *code)
{
	cleanup(listing_clear) struct listing listing = {};
	struct span core = {};
	int r;

	kernel_table_clear(table);
	r = scan(file, &listing, &core);
	if (r < 0)
		return r;
	table->core = core;
	array_sort(&listing.symbols, compare_symbols);
	pack_all(table, &listing, code);
	array_shrink(&table->groups);
	array_shrink(&table->functions);
	return 0;
}

const char *kernel_table_find(const struct kernel_table *table, uint64_t address,
			      char name[static KERNEL_NAME_SIZE])
{
	size_t next = array_count_up_to(&table->groups, address);
	struct cursor bytes = message_cursor(&table->functions);
	uint64_t end, gap, size, shared;

	if (!next)
		return NULL;
	end = table->groups.items[next - 1].start;
	cursor_take(&bytes, table->groups.items[next - 1].offset);
	for (int i = 0; i < GROUP_SIZE && cursor_uleb128(&bytes, &gap) && address >= end + gap;
	     i++) {
		cursor_uleb128(&bytes, &size);
		cursor_uleb128(&bytes, &shared);
		memccpy(name + shared, cursor_string(&bytes), '\0', KERNEL_NAME_SIZE - shared);
		end += gap + size;
		if (address < end)
			return name;
	}
	return NULL;
}
