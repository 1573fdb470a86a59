#include "report/versions.h"

#include <ctype.h>
#include <string.h>

#include "base/interner.h"
#include "base/text.h"

#define SHORTEST_HASH 7

/* A path's component at the depth at hand. */
struct component {
	struct versioned_path *path;
	size_t start, end;
	uint32_t member, family; /* the path up to its end: as it is, and with its versions blank */
};

typedef ARRAY(struct component) component_list;

struct family {
	unsigned sides;
	uint32_t last_member;
	unsigned lasting_members; /* on both sides. Two are siblings rather than releases */
	bool has_several, has_changed;
};

/* A number, a time or a commit. A bare `v2` is none: it can name a package, as in `api/v2`. */
static bool is_version(const char *word, size_t length)
{
	size_t v = *word == 'v' && word[length] == '.';

	if (isdigit((unsigned char)word[v]) && v + strspn(word + v, DIGITS "TZ_:") == length)
		return true;
	return length >= SHORTEST_HASH && strspn(word, DIGITS "abcdef") == length;
}

/* New text for the path up to the component's end, with one `0` for each run of versions in that.
 */
static char *blanked(const struct component *component)
{
	char *text = xstrndup(component->path->text, component->end);
	char *out = text + component->start;
	bool follows_version = false;

	for (const char *word = component->path->text + component->start;; *out++ = *word++) {
		size_t length = strcspn(word, ".-/");

		if (!is_version(word, length)) {
			out = mempcpy(out, word, length);
			follows_version = false;
		} else if (TAKE(follows_version, true)) {
			out--;
		} else {
			*out++ = '0';
		}
		word += length;
		if (!*word || *word == '/')
			break;
	}
	*out = '\0';
	return text;
}

static void blank_changed(component_list *components)
{
	cleanup(interner_clear) struct interner members = {}, texts = {};
	autofree unsigned *member_sides = xcalloc(components->count, sizeof(*member_sides));
	autofree bool *is_counted = xcalloc(components->count, sizeof(*is_counted));
	autofree struct family *families = xcalloc(components->count, sizeof(*families));

	array_each(component, components) {
		autofree char *text = blanked(component);

		component->family = interner_add(&texts, text, strlen(text));
		component->member = interner_add(&members, component->path->text, component->end);
		member_sides[component->member] |= component->path->sides;
	}
	array_each(component, components) {
		struct family *family = &families[component->family];

		family->has_several |= family->sides && family->last_member != component->member;
		family->has_changed |= member_sides[component->member] != ON_BOTH;
		if (!TAKE(is_counted[component->member], true))
			family->lasting_members += member_sides[component->member] == ON_BOTH;
		family->last_member = component->member;
		family->sides |= component->path->sides;
	}
	array_each(component, components) {
		const struct family *family = &families[component->family];
		const char *text = interner_get(&texts, component->family, NULL);
		char **path = &component->path->text;

		if (!family->has_changed || family->lasting_members > 1 ||
		    (family->has_several && family->sides != ON_BOTH))
			continue;
		free(TAKE(*path, xasprintf("%s%s", text, *path + component->end)));
		component->end = strlen(text);
	}
}

/* False if the path has no further component that can hold a version. */
static bool find_end(struct component *component)
{
	const char *text = component->path->text;

	component->end = strchrnul(text + component->start, '/') - text;
	return text[component->end] || component->path->is_native;
}

void versions_blank(versioned_path_list *paths)
{
	autoarray component_list components = {};

	array_each(path, paths) {
		struct component first = {.path = path};

		if (find_end(&first))
			array_push(&components, first);
	}
	for (unsigned depth = 0; components.count && depth < MAX_PATH_DEPTH; depth++) {
		size_t count = 0;

		blank_changed(&components);
		array_each(component, &components) {
			component->start = component->end + 1;
			if (component->path->text[component->end] && find_end(component))
				components.items[count++] = *component;
		}
		components.count = count;
	}
}
