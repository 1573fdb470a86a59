#include "native/symbols/resolver.h"

#include <errno.h>
#include <string.h>
#include <sys/param.h>

#include "elf/minidebug.h"
#include "elf/plt.h"
#include "elf/section.h"
#include "native/unwind/cfi.h"

static void narrow(struct span *span, struct span within)
{
	span->start = MAX(span->start, within.start);
	span->end = MIN(span->end, within.end);
}

struct function resolver_find(struct resolver *resolver, uint64_t address)
{
	struct function function = {};
	const struct symbol *symbol = symtab_find(&resolver->symbols, address, &function.same);
	struct span code;

	if (symbol) {
		function.symbol = symbol->name;
		return function;
	}

	if (span_contains(resolver->plt, address) &&
	    plt_find(resolver->elf, &resolver->symbols, address, &code, &function.symbol)) {
		function.is_stub = true;
	} else if ((code = cfi_function(resolver->cfi, address)).end) {
		/* A symbol without a size reaches as far as the unwind rules that start with it. */
		symbol = symtab_at(&resolver->symbols, code.start);
		function.symbol = symbol && !symbol->size ? symbol->name : NULL;
	} else {
		return (struct function){.start = NO_FUNCTION, .same = {address, address + 1}};
	}
	function.start = code.start;
	narrow(&function.same, code);
	return function;
}

static struct readable_name make_readable(struct resolver *resolver, const char *symbol)
{
	uint32_t id = interner_add(&resolver->seen, &symbol, sizeof(symbol));

	if (id == resolver->readable.count)
		array_push(&resolver->readable, readable_name(symbol ?: "", &resolver->symbols));
	return resolver->readable.items[id];
}

/* Adds the next frame inwards. It takes the place of the last one if that only leads to it. */
static void add_frame(struct resolver *resolver, struct name *name, const struct location *location,
		      bool is_stub)
{
	struct readable_name readable = make_readable(resolver, location->symbol);
	const char *text = readable.text;
	autofree char *stub = is_stub && text[0] ? xasprintf("%s@plt", text) : NULL;
	struct names *names = resolver->names;

	name->text = stub ?: text;
	name->stage = readable.stage;
	name->file = location->file;
	name->line = location->line;
	name->start_line = location->start_line;
	if (name->depth) {
		const struct name *caller = &names->entries.items[names->entries.count - 1];

		if (!text[0])
			return;

		/* A function's `.part` is described as having the function inlined in it. */
		if (caller->stage != name->stage && strcmp(caller->text, text) == 0 &&
		    (caller->stage < name->stage || caller->stage == name->stage + 1)) {
			name->stage = MAX(name->stage, caller->stage);
			names->entries.count--;
			name->depth--;
		}
	}
	names_add(names, name);
	name->depth++;
}

void resolver_add_frames(struct resolver *resolver, struct name name,
			 const struct function *function, const location_list *locations)
{
	struct location outermost =
		locations && locations->count ? locations->items[0] : (struct location){};

	/* Of a function's names, the symbol table has the public one. */
	if (function->symbol)
		outermost.symbol = function->symbol;
	add_frame(resolver, &name, &outermost, function->is_stub);
	for (size_t i = 1; locations && i < locations->count; i++)
		add_frame(resolver, &name, &locations->items[i], false);
}

/* That in an object which a JIT loaded doesn't count, as nobody has relocated it. */
static bool has_dwarf(Elf *elf)
{
	GElf_Ehdr header;
	GElf_Shdr section;

	return gelf_getehdr(elf, &header) && header.e_type != ET_REL &&
	       (elf_section_find(elf, ".debug_info", &section) ||
		elf_section_find(elf, ".zdebug_info", &section));
}

enum detail resolver_open(struct resolver *resolver, struct elf_file *file,
			  const struct debug_files *debug, enum detail detail)
{
	resolver->elf = elf_file_map(file);
	resolver->plt = plt_extent(resolver->elf);
	resolver->cfi = cfi_new(file);
	if (debug_files_verify(debug))
		resolver->separate = elf_file_map(debug->separate);
	else if (minidebug_unpack(resolver->elf, &resolver->mini_file) != -ENOENT &&
		 !resolver->mini_file)
		detail = DETAIL_SYMBOLS;
	if (resolver->mini_file)
		resolver->mini = elf_file_begin(resolver->mini_file);
	symtab_add(&resolver->symbols, resolver->elf);
	symtab_add(&resolver->symbols, resolver->separate ?: resolver->mini);
	symtab_sort(&resolver->symbols);

	resolver->has_debug = debug->separate || has_dwarf(resolver->elf);
	if (detail == DETAIL_LINES && has_dwarf(resolver->separate ?: resolver->elf)) {
		resolver->described = resolver->separate ?: resolver->elf;
		if (debug->shared && !elf_file_changed(debug->shared))
			resolver->shared = elf_file_map(debug->shared);
	}
	return detail;
}

void resolver_close(struct resolver *resolver)
{
	array_each(name, &resolver->readable)
		free(name->text);
	array_free(&resolver->readable);
	interner_clear(&resolver->seen);
	array_free(&resolver->symbols);
	cfi_free(resolver->cfi);
	elf_end(resolver->mini);
	elf_end(resolver->shared);
	elf_end(resolver->separate);
	elf_end(resolver->elf);
	elf_file_unref(resolver->mini_file);
}
