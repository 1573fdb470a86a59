#include "native/symbols/resolve.h"

#include <errno.h>
#include <string.h>
#include <sys/param.h>

#include "elf/minidebug.h"
#include "elf/plt.h"
#include "elf/section.h"
#include "native/symbols/debuginfo.h"
#include "native/symbols/readable.h"
#include "native/unwind/cfi.h"

struct resolver {
	Elf *elf;
	symtab symbols;
	struct cfi *cfi;
	struct names *names;
	uint64_t done;	 /* the end of the last entry */
	bool by_address; /* each gets an entry of its own, rather than each function */
};

/* The function around an address, as far as the tables without lines know it. */
struct function {
	const char *symbol; /* or NULL */
	bool is_stub;
	uint64_t start;
	struct span same; /* the addresses that have this answer */
};

static void narrow(struct span *span, struct span within)
{
	span->start = MAX(span->start, within.start);
	span->end = MIN(span->end, within.end);
}

static struct function find_function(struct resolver *resolver, uint64_t address)
{
	struct function function = {};
	const struct symbol *symbol = symtab_find(&resolver->symbols, address, &function.same);
	struct span code;

	if (symbol) {
		function.symbol = symbol->name;
		return function;
	}

	if (plt_find(resolver->elf, &resolver->symbols, address, &code, &function.symbol)) {
		function.is_stub = true;
	} else if ((code = cfi_function(resolver->cfi, address)).end) {
		/* A symbol without a size reaches as far as the unwind rules that start with it. */
		symbol = symtab_at(&resolver->symbols, code.start);
		function.symbol = symbol && !symbol->size ? symbol->name : NULL;
	} else {
		code = (struct span){address, address + 1};
	}
	function.start = code.start;
	narrow(&function.same, code);
	return function;
}

/* Adds the next frame inwards. It takes the place of the last one if that only leads to it. */
static void add_frame(struct resolver *resolver, struct name *name, const struct location *location,
		      bool is_stub)
{
	struct readable_name readable = readable_name(location->symbol ?: "", &resolver->symbols);
	autofree char *text = readable.text;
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

static void resolve_address(struct resolver *resolver, uint64_t address,
			    const location_list *locations)
{
	struct function function = find_function(resolver, address);
	struct location outermost =
		locations && locations->count ? locations->items[0] : (struct location){};
	struct name name = {
		.span = resolver->by_address ? (struct span){address, address + 1} : function.same,
		.function = function.start,
	};

	/* In a damaged file, functions can overlap. */
	name.span.start = MAX(name.span.start, resolver->done);

	/* Of a function's names, the symbol table has the public one. */
	if (function.symbol)
		outermost.symbol = function.symbol;
	add_frame(resolver, &name, &outermost, function.is_stub);
	for (size_t i = 1; locations && i < locations->count; i++)
		add_frame(resolver, &name, &locations->items[i], false);
	resolver->done = name.span.end;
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

enum detail resolve_addresses(struct elf_file *file, const struct debug_files *debug,
			      enum detail detail, const address_list *addresses,
			      struct names *names)
{
	cleanup(elf_file_unrefp) struct elf_file *mini_file = NULL;
	cleanup(elf_endp) Elf *elf = elf_file_map(file);
	cleanup(elf_endp) Elf *separate = NULL;
	cleanup(elf_endp) Elf *shared = NULL;
	cleanup(elf_endp) Elf *mini = NULL;
	cleanup(debuginfo_freep) struct debuginfo *info = NULL;
	cleanup(cfi_freep) struct cfi *cfi = cfi_new(file);
	struct resolver resolver = {.elf = elf, .cfi = cfi, .names = names};

	if (debug_files_verify(debug))
		separate = elf_file_map(debug->separate);
	else if (minidebug_unpack(elf, &mini_file) != -ENOENT && !mini_file)
		detail = DETAIL_SYMBOLS;
	if (mini_file)
		mini = elf_file_begin(mini_file);
	symtab_add(&resolver.symbols, elf);
	symtab_add(&resolver.symbols, separate ?: mini);
	symtab_sort(&resolver.symbols);

	if (detail == DETAIL_LINES && has_dwarf(separate ?: elf)) {
		if (debug->shared && !elf_file_changed(debug->shared))
			shared = elf_file_map(debug->shared);
		info = debuginfo_read(separate ?: elf, shared, addresses);
		if (!info)
			detail = DETAIL_SYMBOLS;
	}

	/* Fixed for a file's life, or entries from before a failure would overlap later ones. */
	resolver.by_address = debug->separate || has_dwarf(elf);
	for (size_t i = 0; i < addresses->count; i++)
		if (addresses->items[i] >= resolver.done)
			resolve_address(&resolver, addresses->items[i],
					info ? debuginfo_locations(info, i) : NULL);
	array_free(&resolver.symbols);
	return detail;
}
